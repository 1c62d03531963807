{{/*
The CEL that tells the time. A policy has no clock, but the API server dates each request that adds or changes a
field, in managedFields. A client can add later times there, and can remove all. So the latest time is never too early,
provided that the request does add or change a field.
*/}}

{{/*
Whether pairN[0] has nothing that pairN[1] lacks. CEL has no recursion, so this takes N, the depth. What lies
deeper counts as nothing new.
*/}}
{{- define "gate.cel.hasNothingNew" -}}
{{- $after := printf "pair%d[0]" . }}{{ $before := printf "pair%d[1]" . -}}
{{ $after }} == {{ $before }} || type({{ $after }}) == type({{ $before }}) && (type({{ $after }}) == map || type({{ $after }}) == list)
{{- if . }} && {{ $after }}.all(part, (
type({{ $after }}) == map ? (part in {{ $before }} ? [[{{ $after }}[part], {{ $before }}[part]]] : []) :
part in {{ $before }} ? [[part, part]] : {{ $before }}.filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
).exists(pair{{ sub . 1 }}, {{ include "gate.cel.hasNothingNew" (sub . 1) }}))
{{- end }}
{{- end }}

{{/* Takes a time, and is true if the request has surely come before it. The API server cuts its times off at the second. */}}
{{- define "gate.cel.comesBefore" -}}
(variables.isDated && variables.latestTime + duration('1s') <= timestamp({{ . }}))
{{- end }}

{{- define "gate.cel.clock" -}}
- name: times
  expression: >-
    request.operation == 'CREATE' ? [timestamp(variables.workloads[0].metadata.creationTimestamp)] :
    variables.workloads[0].metadata.?managedFields.orValue([]).filter(entry, has(entry.time)).map(entry, timestamp(entry.time))
- name: latestTime
  expression: "size(variables.times) > 0 ? variables.times.max() : timestamp(0)"
# The API server itself changes a DaemonSet's annotation, after it has dated the request.
- name: addsOrChangesField
  expression: >-
    size(variables.newImages) > 0 ||
    ['labels', 'annotations'].exists(field, [variables.workloads.map(w, w.metadata[?field].orValue({}))].exists(both,
    both[0].exists(key, key != 'deprecated.daemonset.template.generation' && both[0][?key] != both[1][?key]))) ||
    has(variables.workloads[0].spec.workloadRef) && variables.workloads[0].spec.workloadRef.?name != variables.workloads[1].spec.?workloadRef.?name ||
    ![variables.templates].exists(pair11,
    {{- include "gate.cel.hasNothingNew" 11 | nindent 4 }})
# Older versions of Kubernetes keep a Pod's old times when it gets an ephemeral container.
- name: isDated
  expression: >-
    request.operation == 'CREATE' ||
    request.operation == 'UPDATE' && request.?subResource.orValue('') == '' && size(variables.times) > 0 && variables.addsOrChangesField
{{- end }}
