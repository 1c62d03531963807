{{- define "gate.labels" -}}
app.kubernetes.io/name: gate-controller
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* What the roles that people are bound to start with: gate, by default. */}}
{{- define "gate.rolePrefix" -}}
{{ trimSuffix "-controller" .Values.name }}
{{- end }}

{{- define "gate.username" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ .Values.name }}
{{- end }}

{{/*
CEL: an account in policies.restorers creates something. It must also have a right that no tenant can grant, since
whoever may make a namespace could make an account of that name.
*/}}
{{- define "gate.cel.isRestore" -}}
(request.operation == 'CREATE' && request.userInfo.username in {{ toJson (.Values.policies.restorers | default list) }} &&
{{- " " -}} authorizer.group('gate.sh').resource('gates').check('restore').allowed())
{{- end }}

{{- define "gate.leaseNamespace" -}}
{{ .Values.controller.leaderElectionNamespace | default .Release.Namespace }}
{{- end }}

{{- define "gate.webhookSecret" -}}
{{ .Values.webhook.existingSecret | default (printf "%s-webhook" .Values.name) }}
{{- end }}

{{/*
Whether the webhook has a token. With an existingSecret that cannot be looked up, this is "helm template",
whose output a made-up token would change each time.
*/}}
{{- define "gate.hasWebhookToken" -}}
{{- with .Values.webhook }}
{{- if and .enabled (or .token (not .existingSecret) (lookup "v1" "Secret" $.Release.Namespace .existingSecret)) }}true{{ end }}
{{- end }}
{{- end }}

{{- define "gate.readinessRules" -}}
{{- $rules := .Values.controller.readinessRules }}
{{- kindIs "string" $rules | ternary $rules (toYaml $rules) }}
{{- end }}

{{/* Binds the ClusterRole or Role .role to .account, or else the controller: in .namespace, or else everywhere. */}}
{{- define "gate.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .root.Values.name }}-{{ .role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "gate.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind | default "ClusterRole" }}
  name: {{ .root.Values.name }}-{{ .role }}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default .root.Values.name }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* The flags, as a YAML list. "$" is doubled, or the kubelet would expand $(NAME). */}}
{{- define "gate.args" -}}
{{- $flags := deepCopy .Values.controller }}
{{- $_ := set $flags "leaderElectionNamespace" (include "gate.leaseNamespace" .) }}
{{- $_ = set $flags "leaderElectionId" ($flags.leaderElectionId | default .Values.name) }}
{{- $_ = set $flags "namespaces" (join "," $flags.namespaces) }}
{{- $_ = set $flags "healthProbeBindAddress" (printf ":%d" (int .Values.probes.port)) }}
{{- $_ = set $flags "metricsBindAddress" (printf ":%d" (int .Values.metrics.port)) }}
{{- $_ = set $flags "metricsPerGate" .Values.metrics.perGate }}
{{- $_ = set $flags "metricsSecure" .Values.metrics.secure }}
{{- $_ = set $flags "readinessRules" (empty $flags.readinessRules | ternary "" "/readiness/rules.yaml") }}
{{- if .Values.metrics.existingSecret }}
{{- $_ = set $flags "metricsCertDir" "/certs/metrics" }}
{{- end }}
{{- if .Values.webhook.enabled }}
{{- $_ = set $flags "webhookBindAddress" (printf ":%d" (int .Values.webhook.port)) }}
{{- $_ = set $flags "webhookCertDir" "/certs/webhook" }}
{{- end }}
{{- if include "gate.hasWebhookToken" . }}
{{- $_ = set $flags "webhookTokenFile" "/webhook/token" }}
{{- end }}
{{- range $key, $value := $flags }}
{{- if kindIs "float64" $value }}{{ $value = int64 $value }}{{ end }}
{{- range kindIs "slice" $value | ternary $value (list $value) }}
{{- if toString . }}
- {{ printf "--%s=%v" (kebabcase $key) . | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Nine tenths of the memory limit, in MiB: the rest is for what Go's collector does not count. */}}
{{- define "gate.memoryLimit" -}}
{{- $limit := toString . }}
{{- $number := regexFind "^[0-9.]+(e[+]?[0-9]+)?" $limit }}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $unit := get $units (trimPrefix $number $limit) }}
{{- if not (and $number $unit) }}
{{- fail (printf "resources.limits.memory is %q, and must be a size such as 512Mi or 2Gi" $limit) }}
{{- end }}
{{- divf (mulf $number $unit 0.9) 1048576 | int64 }}MiB
{{- end }}

{{/* Both take the root and a purpose. The controller finds policies and bindings by the label. */}}
{{- define "gate.policyMetadata" -}}
metadata:
  name: {{ (first .).Values.name }}-{{ last . }}
  labels:
    {{- include "gate.labels" (first .) | nindent 4 }}
    gate.sh/policy: {{ last . }}
{{- end }}

{{/* The controller believes a binding only while its spec is as it was created. */}}
{{- define "gate.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "gate.policyMetadata" . }}
spec:
  policyName: {{ (first .).Values.name }}-{{ last . }}
  validationActions: [Deny]
{{- end }}
