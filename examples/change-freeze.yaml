# A policy of your own, with a gate as its parameter. guards/change-freeze.yaml needs none.
# Refuses changes to workloads while the ClusterGate is closed, in namespaces that opt in:
#   kubectl label namespace shop gate.sh/change-freeze=enforced
apiVersion: gate.sh/v1alpha1
kind: ClusterGate
metadata:
  name: change-freeze
spec:
  when:
    # Closed from Friday 16:00 until Monday 08:00. One window of 64h would be an hour off when the clocks change.
    - {cron: "0 16 * * 5", duration: 8h, timeZone: Europe/Berlin, negate: true}
    - {dayOfWeek: {weekday: true}, timeZone: Europe/Berlin}
    - {cron: "0 0 * * 1", duration: 8h, timeZone: Europe/Berlin, negate: true}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: change-freeze
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: ClusterGate}
  matchConstraints:
    # Here, not in the binding, so that a policy whose CRD is gone also refuses only in these namespaces.
    namespaceSelector:
      matchLabels: {gate.sh/change-freeze: enforced}
    # No Pods, ReplicaSets, Jobs or subresources: controllers and autoscalers must keep working.
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [cronjobs]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: changes-the-workload
      expression: request.operation != 'UPDATE' || object.spec != oldObject.spec
  variables:
    # The Opened condition, if it is about the gate's present spec.
    - name: verdict
      expression: >-
        has(params.status) && has(params.status.conditions) && has(params.status.observedGeneration) &&
        params.status.observedGeneration == params.metadata.generation
        ? params.status.conditions.filter(c, c.type == 'Opened') : []
    # Only an override's message is passed on: any other may quote objects that the user may not read.
    # The API server drops a message that has a line break or is too long.
    - name: why
      expression: >-
        size(variables.verdict) == 0 ? 'the controller has not judged it yet'
        : variables.verdict[0].reason == 'Overridden' ? string(variables.verdict[0].message).replace('\n', ' ')
        : has(params.status.opensAt) ? 'it opens at ' + string(params.status.opensAt)
        : 'for the cause, run kubectl gate explain clustergate/' + string(params.metadata.name)
  validations:
    - expression: variables.verdict.exists(c, c.status == 'True')
      reason: Forbidden
      message: changes are frozen; see kubectl gate explain clustergate/change-freeze
      messageExpression: >-
        'changes are frozen by clustergate/' + string(params.metadata.name) + ': ' +
        (size(variables.why) > 1000 ? variables.why.substring(0, 1000) + '...' : variables.why)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: change-freeze
spec:
  policyName: change-freeze
  validationActions: [Deny]
  paramRef:
    name: change-freeze
    # Deleting the gate must not lift the freeze.
    parameterNotFoundAction: Deny
