{{- if and (.Values.policies).install .Values.policies.guards }}
# Refuses, in a strict namespace, each image that no locked gate guards. A policy sees one gate at a time, so the
# controller lists the guarded repositories in annotations of the namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "strict-images") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        gate.sh/guards: strict
    resourceRules:
      {{- include "gate.workloadRules" . | nindent 6 }}
      {{- include "gate.podRules" . | nindent 6 }}
      - apiGroups: ["", apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [replicasets/scale, replicationcontrollers/scale]
  matchConditions:
    - name: is-not-from-a-template
      expression: >-
        !{{ include "gate.cel.isFromTemplate" . }}
  variables:
    {{- include "gate.cel.workload" . | nindent 4 }}
    {{- include "gate.cel.restart" . | nindent 4 }}
    - name: annotations
      expression: namespaceObject.metadata.?annotations.orValue({})
    # Each annotation is a gate's name, a colon, and full names, with spaces between.
    - name: guardedNames
      expression: >-
        variables.annotations.filter(key, key.startsWith('guarded.gate.sh/')).map(key, variables.annotations[key]).join(' ').split(' ')
    - name: unguardedNames
      expression: >-
        variables.annotations[?'gate.sh/unguarded-images'].orValue('').split(',').map(name, name.trim()).filter(name, name != '' && name != '*')
        .map(name, {{ include "gate.cel.fullName" "name" }})
    # A workload whose gate has gone can be scaled and restarted, but not changed.
    - name: unlistedImages
      expression: >-
        (variables.isPodOrReplicaSet ? variables.newImages : variables.keepsTemplate ? [] : variables.images[0])
        .filter(image, !(image.name in variables.guardedNames) && !variables.unguardedNames.exists(name,
        name.endsWith('/*') ? image.name.startsWith(name.substring(0, size(name) - 1)) : name == image.name))
    - name: isAdmitted
      expression: >-
        request.kind.kind == 'Scale' || variables.isTidyingUp || variables.isDeletedForGood || size(variables.unlistedImages) == 0
  validations:
    - expression: >-
        variables.isAdmitted || {{ include "gate.cel.isRestore" . }}
      reason: Forbidden
      message: the namespace is strict, and no locked gate of this namespace guards the image
      messageExpression: >-
        variables.isAdmitted ? '' : 'no locked gate of this namespace guards ' + string(variables.unlistedImages[0].name) +
        ', and its annotation gate.sh/unguarded-images does not list it' + (request.operation != 'DELETE' ? '' :
        ', so the workload could not be created again. To delete it anyway, annotate it with gate.sh/delete-for-good=true')
    - expression: >-
        request.operation == 'DELETE' || dyn(object).spec.?workloadRef.?kind.orValue('Deployment') == 'Deployment' ||
        request.operation == 'UPDATE' && dyn(object).spec.?workloadRef == dyn(oldObject).spec.?workloadRef
      reason: Forbidden
      message: the namespace is strict, so the workloadRef of a Rollout must name a Deployment, whose image has been checked
    # A request to the subresource does not show the image.
    - expression: >-
        request.kind.kind != 'Scale' || dyn(oldObject).spec.?replicas.orValue(0) > 0 || dyn(object).spec.?replicas.orValue(0) == 0
      reason: Forbidden
      message: "the namespace is strict, and scaling from zero would skip the check of the image: set spec.replicas with kubectl patch"
---
{{ include "gate.policyBinding" (list . "strict-images") }}
---
# Limits the role below to what the controller keeps for strict namespaces.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "guarded-images") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [namespaces]
  matchConditions:
    - name: is-the-controller
      expression: request.userInfo.username == '{{ include "gate.username" . }}'
  variables:
    - name: both
      expression: "[dyn(object), dyn(oldObject)]"
    - name: keepsTheRest
      expression: >-
        variables.both[0].spec == variables.both[1].spec && variables.both.all(o, o.metadata.all(key,
        key in ['managedFields', 'annotations'] || variables.both[0].metadata[?key] == variables.both[1].metadata[?key]))
    - name: keepsOtherAnnotations
      expression: >-
        variables.both.all(o, o.metadata.?annotations.orValue({}).all(key, key.startsWith('guarded.gate.sh/') ||
        variables.both[0].metadata.?annotations[?key] == variables.both[1].metadata.?annotations[?key]))
  validations:
    - expression: variables.keepsTheRest && variables.keepsOtherAnnotations
      reason: Forbidden
      message: the gate controller may change nothing but its own annotations of a namespace
---
{{ include "gate.policyBinding" (list . "guarded-images") }}
---
# Here, and not with the controller's other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.name }}-guarded-images
  labels:
    {{- include "gate.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [patch]
{{- range $namespace := .Values.controller.namespaces | default (list "") }}
---
{{ include "gate.binding" (dict "root" $ "role" "guarded-images" "namespace" $namespace) }}
{{- end }}
{{- end }}
