{{- if (.Values.policies).install }}
# Limits the right to patch Pods, which the controller has with --release-pods, to removing its own scheduling gates.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "pods") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods]
  matchConditions:
    # The whole test is here, where it is cheapest: the API server converts both Pods again for each later stage.
    - name: controller-does-more
      expression: >-
        request.userInfo.username == '{{ include "gate.username" . }}' &&
        !([dyn(object), dyn(oldObject)].all(pod,
        pod.spec.all(key, key == 'schedulingGates' || dyn(object).spec[?key] == dyn(oldObject).spec[?key]) &&
        pod.metadata.all(key, key in ['managedFields', 'generation'] || dyn(object).metadata[?key] == dyn(oldObject).metadata[?key])) &&
        oldObject.spec.?schedulingGates.orValue([]).all(entry, entry in object.spec.?schedulingGates.orValue([]) ||
        entry.name.startsWith('gate.sh/') || entry.name.startsWith('clustergate.gate.sh/')))
  validations:
    - expression: "false"
      reason: Forbidden
      message: the gate controller may change nothing of a Pod but to remove its own scheduling gates
---
{{ include "gate.policyBinding" (list . "pods") }}
{{- end }}
