{{- if (.Values.policies).install }}
# Limits the role below. RBAC cannot limit patch to a field.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "gate-edits") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [gates, clustergates]
  matchConditions:
    - name: is-the-controller
      expression: request.userInfo.username == '{{ include "gate.username" . }}'
  variables:
    - name: both
      expression: "[dyn(object), dyn(oldObject)]"
    # A class may have follow or whenFailed too.
    - name: ownFields
      expression: >-
        [variables.both[1].spec].exists(spec, has(spec.follow) || has(spec.className) || spec.?allowRollback.?whenFailed.hasValue()) ? ['revision', 'requestedBy'] : []
    - name: keepsTheSpec
      expression: variables.both.all(o, o.spec.all(key, key in variables.ownFields || variables.both[0].spec[?key] == variables.both[1].spec[?key]))
    - name: keepsTheMetadata
      expression: >-
        variables.both.all(o, o.metadata.all(key,
        key in ['managedFields', 'generation', 'finalizers'] || variables.both[0].metadata[?key] == variables.both[1].metadata[?key]))
    - name: keepsOtherFinalizers
      expression: >-
        [variables.both.map(o, o.metadata.?finalizers.orValue([]).filter(name, name != 'gate.sh/guarded-images'))].all(others, others[0] == others[1])
  validations:
    - expression: variables.keepsTheSpec && variables.keepsTheMetadata && variables.keepsOtherFinalizers
      reason: Forbidden
      message: the gate controller may change nothing of a gate but its own finalizer, and the revision and requestedBy of one that follows or rolls back
---
{{ include "gate.policyBinding" (list . "gate-edits") }}
---
# Here, and not with the controller's other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-gate-edits
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [gates{{ if not .Values.controller.namespaces }}, clustergates{{ end }}]
    verbs: [patch]
{{- range $namespace := .Values.controller.namespaces | default (list "") }}
---
{{ include "gate.binding" (dict "root" $ "role" "gate-edits" "namespace" $namespace) }}
{{- end }}
{{- end }}
