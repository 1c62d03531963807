{{- if (.Values.policies).install }}
# Flux takes over what a field manager named kubectl... has written, and removes it if Git lacks it. That would lift
# a closing, or on a locked gate stop Flux. This refuses such an override. It never sees a status write.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "flux-overrides") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    # Flux puts this label on all that it applies.
    objectSelector:
      matchExpressions:
        - {key: kustomize.toolkit.fluxcd.io/name, operator: Exists}
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [gates, clustergates]
  matchConditions:
    - name: writes-override
      expression: >-
        ['override', 'exceptions'].exists(field, field in dyn(object).spec && dyn(object).spec[?field] != dyn(oldObject).spec[?field])
  validations:
    - expression: >-
        !dyn(object).metadata.?managedFields.orValue([]).exists(entry,
        entry.?manager.orValue('').startsWith('kubectl') &&
        ['override', 'exceptions'].exists(field, entry.?fieldsV1[?'f:spec'][?('f:' + field)].hasValue() && dyn(object).spec[?field] != dyn(oldObject).spec[?field]))
      # With Invalid, a deploy tool that forces its changes would delete the gate.
      reason: Forbidden
      message: >-
        Flux applies this gate, and would remove an override or an exception that kubectl has written:
        use kubectl gate open, close, resume or except, or add --field-manager=on-call to your command
---
{{ include "gate.policyBinding" (list . "flux-overrides") }}
{{- end }}
