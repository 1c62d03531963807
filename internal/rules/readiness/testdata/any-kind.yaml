- name: Ready
  want: ready
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}]}}
- name: Ready, as a bare boolean
  want: ready
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: true}]}}
- name: not Ready
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "False"}]}}
- name: Ready is Unknown
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "Unknown"}]}}
- name: a phase is no evidence
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {phase: Ready}}
- name: Ready but not Synced
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False"}]}}
- name: Ready and Synced
  want: ready
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}}
- name: Ready but Reconciling
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Reconciling, status: "True"}]}}
- name: Stalled
  want: failed
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True"}]}}
- name: Stalled on its last spec
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "False", observedGeneration: 2}, {type: Stalled, status: "True", observedGeneration: 1}]}}
- name: Ready twice, in disagreement
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Ready, status: "False"}]}}
- name: Ready twice, in agreement
  want: ready
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Ready, status: "True"}]}}
- name: Synced twice, in disagreement
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}, {type: Synced, status: "False"}]}}
- name: a stale status
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}}
- name: a stale generation as a string
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: "1", conditions: [{type: Ready, status: "True"}]}}
- name: a current one as a string
  want: ready
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: "2", conditions: [{type: Ready, status: "True"}]}}
- name: a stale condition, as a string
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True", observedGeneration: "1"}]}}
- name: a status restored from a later generation
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: 7, conditions: [{type: Ready, status: "True"}]}}
- name: trouble with the new spec, under an old observedGeneration
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", observedGeneration: 2}]}}
- name: being deleted
  want: waiting
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, status: {conditions: [{type: Ready, status: "True"}]}}
- name: conditions that are no list
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: {Ready: "True"}}}

- name: an open gate
  want: ready
  object: {apiVersion: gate.sh/v1alpha1, kind: Gate, status: {conditions: [{type: Ready, status: "True"}]}}
- name: a closed one
  want: waiting
  object: {apiVersion: gate.sh/v1alpha1, kind: Gate, status: {conditions: [{type: Ready, status: "False"}]}}
- name: a failed one
  want: failed
  object: {apiVersion: gate.sh/v1alpha1, kind: Gate, status: {conditions: [{type: Ready, status: "False"}, {type: Stalled, status: "True"}]}}
- name: a class that compiles
  want: ready
  object: {apiVersion: gate.sh/v1alpha1, kind: GateClass, status: {conditions: [{type: Ready, status: "True"}]}}
- name: one that does not
  want: waiting
  object: {apiVersion: gate.sh/v1alpha1, kind: GateClass, status: {conditions: [{type: Ready, status: "False"}]}}
- name: a cluster that answers
  want: ready
  object: {apiVersion: gate.sh/v1alpha1, kind: RemoteCluster, status: {conditions: [{type: Ready, status: "True"}]}}
- name: a cluster that does not
  want: waiting
  object: {apiVersion: gate.sh/v1alpha1, kind: RemoteCluster, status: {conditions: [{type: Ready, status: "False"}]}}
- name: a notifier that delivers
  want: ready
  object: {apiVersion: gate.sh/v1alpha1, kind: GateNotifier, status: {conditions: [{type: Ready, status: "True"}]}}
- name: a notifier that fails
  want: waiting
  object: {apiVersion: gate.sh/v1alpha1, kind: ClusterGateNotifier, status: {conditions: [{type: Ready, status: "False"}]}}

# Under invert, False would open a gate.
- name: not Synced, with no Ready
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, status: {conditions: [{type: Synced, status: "False"}]}}
- name: not Synced with its last spec
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", observedGeneration: 1}]}}
- name: Stalled and not Ready, both on its last spec
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "False", observedGeneration: 1}, {type: Stalled, status: "True", observedGeneration: 1}]}}
- name: conditions that disagree, on a kind that kstatus reads
  want: unknown
  object: {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 0}, status: {conditions: [{type: Available, status: "True"}, {type: Available, status: "False"}]}}
- name: an observedGeneration that is no number
  want: unknown
  object: {apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: 5c7d, conditions: [{type: Ready, status: "True"}]}}
