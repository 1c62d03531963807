{{/*
The API server converts the workload anew for each gate, and three times more for a gate that gets past the
matchConditions. So this one lets the common cases go at once: a gate whose guards surely do not cover the workload, and
one that is open with no end for the plain image. It decides nothing else, and the tests compare it with the full check.

A matchCondition cannot use variables. Keep it short: Kubernetes 1.31 takes time for each part, whether that runs or not.
Each piece takes whether the namespace is strict, and g is a guard.
*/}}

{{/* The last part of a repository's name is in every spelling and every copy. contains is charged far more than indexOf. */}}
{{- define "gate.cel.ending" -}}
g.repository.substring(g.repository.lastIndexOf('/') + 1)
{{- end }}

{{- define "gate.cel.mayUseRepository" -}}
[{{ include "gate.cel.ending" . }}].exists(ending, has(g.mirrors) && g.mirrors.exists(name, !name.endsWith(ending)) || [
{{- range list "object" "oldObject" }}
{{ . }} == null ? {} : {{ if $ }}request.kind.kind == 'Pod' ? {{ . }}.spec : {{ end -}}
(request.kind.kind == 'CronJob' ? {{ . }}.spec.jobTemplate : {{ . }}).spec.?template.?spec.orValue({}),
{{- end }}
].exists(pod,
{{- range list "containers" "initContainers" (ternary "ephemeralContainers" "" .) | compact }}
has(pod.{{ . }}) && pod.{{ . }}.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
{{- end }}
has(pod.volumes) && pod.volumes.exists(v, has(v.image) && v.image.?reference.orValue('').indexOf(ending) >= 0)))
{{- end }}

{{- define "gate.cel.mayCover" -}}
{{- if . -}}
has(g.repository) && {{ include "gate.cel.mayUseRepository" . }} ||
{{ end -}}
(!has(g.kind) || g.kind == request.kind.kind) && (
has(g.name) ? g.name == (object == null ? oldObject : object).metadata.name :
has(g.matchLabels) ? [object, oldObject].exists(w, w != null && g.matchLabels.all(key, w.metadata.?labels[?key] == g.matchLabels[?key])) :
!has(g.repository){{ if not . }} || {{ include "gate.cel.mayUseRepository" . }}{{ end }})
{{- end }}

{{- define "gate.cel.isPlainlyAdmitted" -}}
request.operation == 'UPDATE' && params.?status.?state.orValue('') == 'Opened' && params.status.observedGeneration == params.metadata.generation &&
params.status.?revision == params.spec.?revision &&
!has(params.status.validUntil) && !has(params.spec.override) && !has(params.metadata.deletionTimestamp) && (
!has(g.repository) || has(params.spec.revision) && !has(g.mirrors) && request.kind.group == 'apps' && [object.spec.template.spec].all(pod,
!pod.?volumes.orValue([]).exists(v, has(v.image)) &&
[pod.containers.map(c, c.image == g.repository + ':' + params.spec.revision, c.name)].all(names, size(names) > 0 &&
(pod.containers + pod.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).all(c,
c.name in names || c.image.indexOf({{ include "gate.cel.ending" . }}) < 0))))
{{- end }}
