{{- if (.Values.remoteReader).enabled }}
{{- $name := printf "%s-remote-reader" .Values.name }}
# What the RemoteCluster of another cluster reads this one's gates as.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates, clustergates]
    verbs: [get, list, watch]
---
{{ include "gate.binding" (dict "root" . "role" "remote-reader" "account" $name) }}
{{- end }}
