{{- if and (.Values.policies).install .Values.policies.guards }}
{{- /* CEL that is needed twice, since matchConditions cannot use variables. g is a guard, w a workload and c a container. */}}
{{- $template := "(request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template" }}
{{- $uses := "(c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))" }}
{{- $covers := list
  "g.kind == request.kind.kind && [object, oldObject].exists(w, w != null && ("
  "has(g.name) ? w.metadata.name == g.name :"
  "has(g.matchLabels) ? g.matchLabels.all(key, w.metadata.?labels[?key] == optional.of(g.matchLabels[key])) :"
  (printf "!has(g.repository) || [%s.spec].exists(pod," $template)
  (printf "(pod.containers + pod.?initContainers.orValue([])).exists(c, %s))))" $uses) | join "\n" }}
{{- range $purpose, $kind := dict "guards" "Gate" "cluster-guards" "ClusterGate" }}
---
# Enforces the guards of {{ $kind }}s. It runs once for each that is labelled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list $ $purpose) }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: {{ $kind }}}
  matchConstraints:
    # Here, not in the binding, so that a policy that cannot find its CRD also refuses only in these namespaces.
    namespaceSelector:
      matchLabels:
        gate.sh/guards: enforced
    # No subresource, so that scaling and status never depend on a gate.
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [cronjobs]
  matchConditions:
    - name: is-guarded
      expression: >-
        has(params.spec.guards) && params.spec.guards.exists(g,
        {{- nindent 8 $covers }})
  variables:
    # The new Pod template and the old, of those that exist.
    - name: templates
      expression: >-
        [object, oldObject].filter(w, w != null).map(w, {{ $template }})
    - name: metadata
      expression: variables.templates.map(template, template.?metadata.orValue({}))
    - name: passes
      expression: >-
        request.operation == 'DELETE' ? has(namespaceObject.metadata.deletionTimestamp) || has(oldObject.metadata.deletionTimestamp) :
        request.operation == 'UPDATE' && variables.templates[0].spec == variables.templates[1].spec &&
        variables.metadata.all(metadata,
        metadata.all(key, key == 'annotations' || variables.metadata[0][?key] == variables.metadata[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key == 'kubectl.kubernetes.io/restartedAt' ||
        variables.metadata[0].?annotations[?key] == variables.metadata[1].?annotations[?key]))
    - name: revision
      expression: params.spec.?revision.orValue('')
    - name: isJudged
      expression: >-
        params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == variables.revision
    - name: isOpen
      expression: variables.isJudged && params.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp)
    - name: why
      expression: >-
        has(dyn(params).metadata.deletionTimestamp) ? 'it is being deleted' :
        !variables.isJudged ? 'the controller has not judged its present spec yet' :
        params.status.?conditions.orValue([]).filter(c, c.type == 'Opened').map(c, string(c.message)).join(' ').replace('\n', ' ')
    # What is wrong with the images, for each guard that names a repository.
    - name: faults
      expression: >-
        params.spec.guards.filter(g, has(g.repository) &&
        {{- nindent 8 $covers }}).map(g,
        variables.revision == '' ? 'it has no revision for ' + g.repository + ' to run' : (
        (variables.templates[0].spec.containers + variables.templates[0].spec.?initContainers.orValue([])).filter(c,
        {{ $uses }} &&
        c.image != g.repository + ':' + variables.revision && !c.image.endsWith('@' + variables.revision))
        .map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +
        variables.templates[size(variables.templates) - 1].spec.containers.filter(c,
        {{ $uses }})
        .map(c, string(c.name)).filter(name, !variables.templates[0].spec.containers.exists(c, c.name == name &&
        {{ $uses }}))
        .map(name, 'container ' + name + ' must go on using ' + g.repository) +
        [variables.templates[0].spec.containers.exists(c,
        {{ $uses }})
        ? '' : 'a container must use ' + g.repository])[0]).filter(fault, fault != '')
    - name: refusal
      expression: >-
        variables.passes ? '' :
        !variables.isOpen ? 'is closed' + (variables.revision == '' ? '' : ' for revision ' + variables.revision) + ': ' + variables.why :
        request.operation == 'DELETE' || size(variables.faults) == 0 ? '' :
        'is open' + (variables.revision == '' ? '' : ' for revision ' + variables.revision) + ', but ' + variables.faults[0]
  validations:
    - expression: variables.refusal == ''
      reason: Forbidden
      message: a {{ $kind }} guards this workload, and does not allow the change
      # The API server drops a message that is too long.
      messageExpression: >-
        variables.refusal == '' ? '' : '{{ lower $kind }}/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal)
---
{{ include "gate.policyBinding" (list $ $purpose) }}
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
