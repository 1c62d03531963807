{{- if and (.Values.policies).install .Values.policies.guards }}
{{- $policies := list
  (dict "purpose" "guards" "kind" "Gate" "namespaces" "[enforced]" "strict" false)
  (dict "purpose" "strict-guards" "kind" "Gate" "namespaces" "[strict]" "strict" true)
  (dict "purpose" "cluster-guards" "kind" "ClusterGate" "namespaces" "[enforced, strict]" "strict" false) }}
{{- range $policies }}
---
# Enforces the guards of {{ .kind }}s. It runs once for each that is labelled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list $ .purpose) }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: {{ .kind }}}
  matchConstraints:
    # Here, not in the binding, so that a policy that cannot find its CRD also refuses only in these namespaces.
    namespaceSelector:
      matchExpressions:
        - {key: gate.sh/guards, operator: In, values: {{ .namespaces }}}
    resourceRules:
      {{- include "gate.workloadRules" $ | nindent 6 }}
      {{- if .strict }}
      {{- include "gate.podRules" $ | nindent 6 }}
      {{- end }}
  matchConditions:
    - name: needs-the-full-check
      expression: >-
        {{- if .strict }}
        !{{ include "gate.cel.isFromTemplate" $ }} &&
        {{- end }}
        has(params.spec.guards) && params.spec.guards.exists(g, (
        {{- include "gate.cel.mayCover" .strict | nindent 8 }}) && !(
        {{- include "gate.cel.isPlainlyAdmitted" .strict | nindent 8 }}))
  variables:
    {{- include "gate.cel.workload" $ | nindent 4 }}
    {{- include "gate.cel.restart" $ | nindent 4 }}
    {{- include "gate.cel.clock" $ | nindent 4 }}
    {{- include "gate.cel.gate" $ | nindent 4 }}
    {{- include "gate.cel.coverage" .strict | nindent 4 }}
    {{- include "gate.cel.passed" $ | nindent 4 }}
    {{- include "gate.cel.decision" $ | nindent 4 }}
    {{- include "gate.cel.refusal" .kind | nindent 4 }}
  validations:
    - expression: >-
        variables.isAdmitted || {{ include "gate.cel.isRestore" $ }}
      reason: Forbidden
      message: a {{ .kind }} guards this workload, and does not allow the change
      # The API server drops a message that is too long, or has a line break.
      messageExpression: >-
        variables.isAdmitted ? '' : '{{ lower .kind }}/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal).replace('\n', ' ')
---
{{ include "gate.policyBinding" (list $ .purpose) }}
  paramRef:
    selector:
      matchLabels:
        gate.sh/guarding: "true"
    parameterNotFoundAction: Allow
{{- end }}
---
# Refuses guards that the bindings above would not see.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "guarding") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    # Matches the old object or the new.
    objectSelector:
      matchExpressions:
        - {key: gate.sh/guarding, operator: NotIn, values: ["true"]}
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [gates, clustergates]
  matchConditions:
    - name: has-guards
      expression: size(object.spec.?guards.orValue([])) > 0
  validations:
    # A gate that got in without the label can still be promoted, overridden and finalized.
    - expression: >-
        dyn(object).metadata.?labels[?'gate.sh/guarding'].orValue('') == 'true' ||
        request.operation == 'UPDATE' && dyn(oldObject).metadata.?labels[?'gate.sh/guarding'].orValue('') != 'true' &&
        object.spec.?guards == oldObject.spec.?guards
      message: 'spec.guards needs the label gate.sh/guarding: "true", without which the API server does not look at the gate'
---
{{ include "gate.policyBinding" (list . "guarding") }}
{{- end }}
