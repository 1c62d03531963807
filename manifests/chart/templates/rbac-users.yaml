apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-view
  labels:
    {{- include "gate.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gateapprovals, gaterecords, gatenotifiers]
    verbs: [get, list, watch]
---
# These have no namespace, so it takes a ClusterRoleBinding, also through view.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gate.rolePrefix" . }}-viewer
  labels:
    {{- include "gate.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [gate.sh]
    resources: [clustergates, gateclasses]
    verbs: [get, list, watch]
---
# Without delete, or a rejection could be made to vanish.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gate.rolePrefix" . }}-approver
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gateapprovals, gaterecords]
    verbs: [get, list, watch]
  - apiGroups: [gate.sh]
    resources: [gateapprovals]
    verbs: [create]
---
# Without clustergates: the role for those needs a policy to limit it, and comes with that.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gate.rolePrefix" . }}-overrider
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates]
    verbs: [get, list, watch, patch, override]
---
# Without gates/status: only the controller gives verdicts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-edit
  labels:
    {{- include "gate.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gatenotifiers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- if .Values.metrics.secure }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-metrics-reader
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
