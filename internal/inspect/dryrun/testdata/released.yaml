# Gates that between them use every field, but caBundle, of the first release. Each status holds the hashes that the
# release's own `kubectl gate eval --local -o json` gave for this file.
apiVersion: v1
kind: Pod
metadata: {name: p, labels: {app: a}}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: defaults}
spec:
  targets:
    - {latch: true, selector: {apiVersion: v1, kind: Pod}, validators: [{matchCondition: {type: Ready}}]}
status:
  specHash: "a56f30759afc9144"
  latchedTargets: {Target1: "2500faf2d3a77bb6"}
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: targets}
spec:
  params: {version: "1.2", replicas: 3, ratio: 0.5, deep: {list: [a, true]}}
  operation: {operator: Or, invert: true}
  consolidation: {count: 3, delay: 90s}
  evaluationPeriod: 1h
  targets:
    - name: Named
      latch: true
      selector: {apiVersion: v1, kind: Pod, namespace: default, name: p}
      validators:
        - {ready: {}}
        - {matchCondition: {type: Ready, status: true, allowStale: true}}
        - {jsonPointer: {pointer: /status/phase, value: Running}}
        - {cel: "object.metadata.name != '<&>'"}
      failWhen: [{field: status.phase, in: "Failed, Unknown"}]
    - name: Labelled
      latch: true
      selector:
        apiVersion: v1
        kind: Pod
        labelSelector: {matchLabels: {app: a}, matchExpressions: [{key: tier, operator: NotIn, values: [test]}]}
      validators:
        - {atLeast: {count: 1, percent: 50}}
        - {when: [{field: spec.paused, notEquals: true, default: false}], or: [{field: status.phase, notIn: Pending}]}
    - name: None
      latch: true
      selector: {apiVersion: v1, kind: Pod, labelSelector: {matchExpression: [{key: old, operator: Exists}]}}
      validators: [{atMost: {count: 0}}]
status:
  specHash: "71dc1a901d8f3946"
  latchedTargets: {Labelled: "bd5cf1e5c8750c28", Named: "79d3d2ce5a0de29f", None: "fee9e4b6ec1b99ad"}
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: conditions}
spec:
  params: {v: 5}
  when:
    - {field: spec.params.v, operator: gte, value: 5, valueType: int, negate: true}
    - {field: spec.params.v, operator: unique, scope: Namespace}
    - {time: {after: "09:00", before: "17:00"}, timeZone: Europe/Paris}
    - {cron: "0 9 * * 1", duration: 2h}
    - {dateRange: {from: "2026-01-01", until: "2026-12-31T12:00:00Z"}}
  anyOf:
    - {dayOfWeek: {weekday: true}}
    - {dayOfWeek: {weekend: false}}
    - {dayOfWeek: {in: [Monday]}}
    - {dayOfWeek: {notIn: [Friday]}}
  failWhen:
    - {field: spec.params.v, equals: 1.5}
    - {field: metadata.name, contains: a}
    - {field: metadata.name, notContains: a}
    - {field: metadata.name, prefix: a}
    - {field: metadata.name, notPrefix: a}
    - {field: metadata.name, suffix: a}
    - {field: metadata.name, notSuffix: a}
    - {field: metadata.name, regex: "^a+$"}
    - {field: metadata.name, exists: false}
    - {field: metadata.name, notExists: true}
    - {field: spec.params.v, greaterThan: 1}
    - {field: spec.params.v, lessThan: 1}
    - {field: spec.params.v, min: 1}
    - {field: spec.params.v, max: 1}
    - {field: spec.params.v, greaterThanOrEqual: 1}
    - {field: spec.params.v, lessThanOrEqual: 1}
    - {field: spec.params.v, between: "1,2"}
    - {field: spec.params.v, notBetween: "1,2"}
status:
  specHash: "e005aca2d9eae7d5"
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: calls}
spec:
  override: {state: Closed, reason: incident, until: "2030-01-01T00:00:00Z"}
  external:
    - {name: plain, url: "https://example.test/a", token: abc}
    - name: full
      url: "https://example.test/{{ .metadata.name }}"
      method: POST
      body: "{}"
      tokenFrom: {secretKeyRef: {name: s, key: k, namespace: default}}
      headers: {X-Try: 1}
      timeout: 5s
      expectedStatus: 201
      continueOnError: true
      sleep: 1s
      when: [{field: external.plain.status, equals: 200}]
  outputs:
    - {name: code, value: "{{ .external.full.status }}", when: [{field: metadata.name, exists: true}]}
status:
  specHash: "8aab7e5a05c49b0b"
