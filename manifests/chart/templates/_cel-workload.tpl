{{/*
The CEL that reads a workload, for the policies of guards and of strict namespaces. Each entry of a list of
variables is one named piece. The table tests are in manifests/.
*/}}

{{/* The kinds that guards cover. No subresource, so that scaling and status never depend on a gate. */}}
{{- define "gate.workloadRules" -}}
- apiGroups: [apps]
  apiVersions: [v1]
  operations: [CREATE, UPDATE, DELETE]
  resources: [deployments, statefulsets, daemonsets]
- apiGroups: [batch]
  apiVersions: [v1]
  operations: [CREATE, UPDATE, DELETE]
  resources: [cronjobs, jobs]
- apiGroups: [argoproj.io]
  apiVersions: [v1alpha1]
  operations: [CREATE, UPDATE, DELETE]
  resources: [rollouts]
{{- end }}

{{/* What strict namespaces add. Deleting one of these is only a restart. */}}
{{- define "gate.podRules" -}}
- apiGroups: [""]
  apiVersions: [v1]
  operations: [CREATE, UPDATE]
  resources: [pods, pods/ephemeralcontainers, replicationcontrollers]
- apiGroups: [apps]
  apiVersions: [v1]
  operations: [CREATE, UPDATE]
  resources: [replicasets]
{{- end }}

{{/*
A controller makes an object out of a template that has been admitted. Other kinds do not count: the controller of
Deployments writes any old template back to one, if an annotation asks for that. Argo Rollouts also makes objects out of
Experiments and AnalysisRuns, whose templates no guard has seen.
*/}}
{{- define "gate.cel.isFromTemplate" -}}
(request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in {{ toJson (.Values.policies.workloadControllers | default list) }} &&
{{- " " -}} (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun'])))
{{- end }}

{{/* The Pod template of the workload w. A Rollout with a workloadRef has none. */}}
{{- define "gate.cel.template" -}}
(request.kind.kind == 'Pod' ? w : (request.kind.kind == 'CronJob' ? w.spec.jobTemplate : w).spec.?template.orValue({}))
{{- end }}

{{/* Takes the name of a repository, and gives its one spelling, such as docker.io/library/nginx. */}}
{{- define "gate.cel.fullName" -}}
[{{ . }}.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [{{ . }}.substring(size(host))].map(path,
{{- " " -}} host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/']
{{- " " -}} ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]
{{- end }}

{{- define "gate.cel.workload" -}}
# The workload as it would be, and for an update also as it is. A deletion is checked as if it were a creation.
- name: workloads
  expression: >-
    request.operation == 'UPDATE' ? [dyn(object), dyn(oldObject)] : [request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)]
- name: templates
  expression: >-
    variables.workloads.map(w, {{ include "gate.cel.template" . }})
- name: pods
  expression: variables.templates.map(template, template.?spec.orValue({}))
# For each of those, every place that names an image.
- name: places
  expression: >-
    variables.pods.map(pod,
    (pod.?containers.orValue([]) + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
    .map(c, ['container ' + string(c.name), string(c.?image.orValue(''))]) +
    pod.?volumes.orValue([]).filter(v, has(v.image))
    .map(v, ['volume ' + string(v.name), string(v.image.?reference.orValue(''))]))
# The same, with each image's full name and its version, such as :v2 or @sha256:...
- name: images
  expression: >-
    variables.places.map(places, places.map(place, [place[1].find('^([^/@]*/)*[^/:@]*')].map(name, {
    'place': place[0], 'written': place[1], 'version': place[1].substring(size(name)),
    'name': {{ include "gate.cel.fullName" "name" }}})[0]))
- name: isPodOrReplicaSet
  expression: request.kind.kind in ['Pod', 'ReplicaSet', 'ReplicationController']
# The images that the request starts to run. A ReplicaSet with no replicas runs none.
- name: newImages
  expression: >-
    request.operation != 'UPDATE' ||
    variables.isPodOrReplicaSet && variables.workloads[1].spec.?replicas.orValue(1) == 0 && variables.workloads[0].spec.?replicas.orValue(1) > 0
    ? variables.images[0]
    : variables.images[0].filter(image, !variables.places[1].exists(place, place[1] == image.written))
# A deletion that stops nothing: the workload is going anyway, or is a Job that has finished.
- name: isTidyingUp
  expression: >-
    request.operation == 'DELETE' && (
    has(namespaceObject.metadata.deletionTimestamp) || has(variables.workloads[0].metadata.deletionTimestamp) ||
    request.kind.kind == 'Job' &&
    variables.workloads[0].?status.?conditions.orValue([]).exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True'))
- name: isDeletedForGood
  expression: >-
    request.operation == 'DELETE' && variables.workloads[0].metadata.?annotations[?'gate.sh/delete-for-good'].orValue('') == 'true'
{{- end }}

{{- define "gate.cel.restart" -}}
- name: restartAnnotations
  expression: {{ toJson (.Values.policies.restartAnnotations | default list) | quote }}
- name: keepsMetadata
  expression: >-
    [variables.templates.map(template, template.?metadata.orValue({}))].all(both, both.all(metadata,
    metadata.all(key, key == 'annotations' || both[0][?key] == both[1][?key]) &&
    metadata.?annotations.orValue({}).all(key, key in variables.restartAnnotations || both[0].?annotations[?key] == both[1].?annotations[?key])))
# Reloader restarts a workload by giving a container a variable.
- name: keepsContainers
  expression: >-
    [variables.pods.map(pod, pod.?containers.orValue([]))].all(both,
    both[0].map(c, c.name) == both[1].map(c, c.name) &&
    both[0].all(after, both[1].all(before, before.name != after.name ||
    [after, before].all(c, c.all(key, key == 'env' || after[?key] == before[?key])) &&
    [[after, before].map(c, c.?env.orValue([]).filter(v, !v.name.startsWith('STAKATER_') || has(v.valueFrom)))].all(env, env[0] == env[1]))))
# The request changes nothing of the Pods, or only restarts them.
- name: keepsTemplate
  expression: >-
    request.operation == 'UPDATE' && variables.workloads[0].spec.?workloadRef == variables.workloads[1].spec.?workloadRef &&
    variables.keepsMetadata && (variables.pods[0] == variables.pods[1] ||
    variables.pods.all(pod, pod.all(key, key == 'containers' || variables.pods[0][?key] == variables.pods[1][?key])) && variables.keepsContainers)
{{- end }}
