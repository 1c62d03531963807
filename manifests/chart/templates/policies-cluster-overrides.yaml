{{- if (.Values.policies).install }}
{{- $role := printf "%s-cluster-overrider" (include "gate.rolePrefix" .) }}
# Limits the role below. RBAC cannot limit patch to a field, and whoever edits a ClusterGate's rules can read the whole cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "cluster-overrides") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [clustergates]
  matchConditions:
    # The verb override-only marks the role. These are two conditions because one may make only two checks.
    - name: has-the-role
      expression: authorizer.requestResource.check('override-only').allowed()
    - name: has-no-wider-role
      expression: >-
        !authorizer.requestResource.check('update').allowed() && !authorizer.requestResource.check('configure').allowed()
  validations:
    - expression: >-
        dyn(oldObject).metadata.?labels[?'gate.sh/locked'].orValue('') == 'true' &&
        [dyn(object), dyn(oldObject)].all(gate,
        gate.spec.all(key, key in ['override', 'exceptions'] || dyn(object).spec[?key] == dyn(oldObject).spec[?key]) &&
        gate.metadata.all(key, key in ['managedFields', 'generation'] || dyn(object).metadata[?key] == dyn(oldObject).metadata[?key]))
      reason: Forbidden
      message: "the role {{ $role }} may change only the override and the exceptions of a locked ClusterGate, one with the label gate.sh/locked=true"
---
{{ include "gate.policyBinding" (list . "cluster-overrides") }}
---
# Here, and not with the other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [gate.sh]
    resources: [clustergates]
    verbs: [get, list, watch, patch, override, override-only]
{{- end }}
