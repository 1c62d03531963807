{{- $namespaces := .Values.controller.namespaces }}
{{- /* Two names, so that an upgrade never writes rules that the control plane has aggregated. */}}
{{- $targets := ternary "targets" "aggregated-targets" .Values.rbac.readEverything }}
{{- if and .Values.rbac.readEverything .Values.rbac.read }}
{{- fail "rbac.read needs rbac.readEverything=false" }}
{{- end -}}
# What the controller does wherever it serves gates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-gates
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gatenotifiers{{ if not $namespaces }}, clustergates, clustergatenotifiers{{ end }}]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gates/status, gatenotifiers/status{{ if not $namespaces }}, clustergates/status, clustergatenotifiers/status{{ end }}]
    verbs: [patch]
  - apiGroups: [gate.sh]
    resources: [gateapprovals]
    verbs: [list, watch, delete]
  - apiGroups: [gate.sh]
    resources: [gaterecords]
    verbs: [get, list, create, update, delete]
  # For updates: the gate is read again before each write, which is made with the rights of that account.
  - apiGroups: [gate.sh]
    resources: [gates]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [gate-writer]
    verbs: [impersonate]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [services{{ if .Values.rbac.tokenSecrets }}, secrets{{ end }}]
    verbs: [get]
  {{- if .Values.controller.releasePods }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch]
  {{- if not $namespaces }}
  - apiGroups: [gate.sh]
    resources: [clustergates]
    verbs: [get]
  {{- end }}
  {{- end }}
---
# What gates can select.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-{{ $targets }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
{{- if .Values.rbac.readEverything }}
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
{{- else }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        gate.sh/aggregate-to: {{ .Values.name }}
{{- with .Values.rbac.read }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Values.name }}-chosen-targets
  labels:
    {{- include "gate.labels" $ | nindent 4 }}
    gate.sh/aggregate-to: {{ $.Values.name }}
rules:
  {{- range . }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [list, watch]
  {{- end }}
{{- end }}
{{- end }}
{{- range $namespace := $namespaces | default (list "") }}
{{- range list "gates" $targets }}
---
{{ include "gate.binding" (dict "root" $ "role" . "namespace" $namespace) }}
{{- end }}
{{- end }}
---
# What no namespace can grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-cluster
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gateclasses, remoteclusters]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gateclasses/status, remoteclusters/status]
    verbs: [patch]
  # To know whether approvals, locks and guards are enforced.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [list, watch]
  # For promql: the sources, and the labels that their namespaceSelector goes by. Guards go by labels too.
  - apiGroups: [gate.sh]
    resources: [prometheussources]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  {{- if or .Values.metrics.secure (ne .Values.controller.tenancy "open") }}
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
  {{- if .Values.metrics.secure }}
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  {{- end }}
---
{{ include "gate.binding" (dict "root" . "role" "cluster") }}
{{- if .Values.controller.leaderElect }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Values.name }}-leases
  namespace: {{ include "gate.leaseNamespace" . | quote }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
{{ include "gate.binding" (dict "root" . "role" "leases" "kind" "Role" "namespace" (include "gate.leaseNamespace" .)) }}
{{- end }}
