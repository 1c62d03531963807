{{- $monitor := .Values.metrics.serviceMonitor -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.name }}-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
    {{- if $monitor.enabled }}
    # Keeps the ServiceMonitor of manifests/monitoring from scraping it too.
    gate.sh/own-monitor: "true"
    {{- end }}
spec:
  selector:
    {{- include "gate.labels" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Values.name }}-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (include "gate.labels" . | fromYaml) $monitor.labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gate.labels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: {{ $monitor.interval }}
      # The namespace label is the gate's, not the controller's.
      honorLabels: true
      {{- if .Values.metrics.secure }}
      scheme: https
      authorization:
        credentials: {name: {{ $monitor.tokenSecret | default (printf "%s-scraper" .Values.name) | quote }}, key: token}
      tlsConfig:
        {{- $monitor.tlsConfig | default (dict "insecureSkipVerify" true) | toYaml | nindent 8 }}
      {{- end }}
{{- if and .Values.metrics.secure (not $monitor.tokenSecret) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.name }}-scraper
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
---
# The control plane fills it in.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ .Values.name }}-scraper
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ .Values.name }}-scraper
---
{{ include "gate.binding" (dict "root" . "role" "metrics-reader" "account" (printf "%s-scraper" .Values.name)) }}
{{- end }}
{{- end }}
