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
{{- $templates := printf "[object, oldObject].filter(w, w != null).map(w, %s)" $template }}
{{- $revision := "params.spec.?revision.orValue('')" }}
{{- $isJudged := printf "params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&\nparams.status.?revision.orValue('') == %s" $revision }}
{{- $isOpen := printf "%s &&\nparams.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp)" $isJudged }}
{{- /* What is wrong with the images for g's repository, as a list. t is the new Pod template, and then the old if there is one. */}}
{{- $faults := list
  (printf "[%s].map(t, [%s].map(revision," $templates $revision)
  "(revision == '' ? ['it has no revision for ' + g.repository + ' to run'] : []) +"
  (printf "(t[0].spec.containers + t[0].spec.?initContainers.orValue([])).filter(c, %s &&" $uses)
  "c.image != g.repository + ':' + revision && !c.image.endsWith('@' + revision))"
  ".map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +"
  (printf "t[size(t) - 1].spec.containers.filter(c, %s)" $uses)
  (printf ".map(c, string(c.name)).filter(name, !t[0].spec.containers.exists(c, c.name == name && %s))" $uses)
  ".map(name, 'container ' + name + ' must go on using ' + g.repository) +"
  (printf "(t[0].spec.containers.exists(c, %s)" $uses)
  "? [] : ['a container must use ' + g.repository]))[0])[0]" | join "\n" }}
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
    # A gate that agrees is done with here, since the API server converts the workload again for each later stage.
    - name: disagrees
      expression: >-
        has(params.spec.guards) && params.spec.guards.exists(g,
        {{- nindent 8 $covers }} && !(
        {{- nindent 8 $isOpen }} &&
        (!has(g.repository) || request.operation == 'DELETE' || size(
        {{- nindent 8 $faults }}) == 0)))
  variables:
    - name: templates
      expression: >-
        {{ $templates }}
    - name: metadata
      expression: variables.templates.map(template, template.?metadata.orValue({}))
    # What needs no open gate.
    - name: passes
      expression: >-
        request.operation == 'DELETE' ? has(namespaceObject.metadata.deletionTimestamp) || has(oldObject.metadata.deletionTimestamp) :
        request.operation == 'UPDATE' && variables.templates[0].spec == variables.templates[1].spec &&
        variables.metadata.all(metadata,
        metadata.all(key, key == 'annotations' || variables.metadata[0][?key] == variables.metadata[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key == 'kubectl.kubernetes.io/restartedAt' ||
        variables.metadata[0].?annotations[?key] == variables.metadata[1].?annotations[?key]))
    - name: why
      expression: >-
        has(dyn(params).metadata.deletionTimestamp) ? 'it is being deleted' :
        !({{ indent 8 $isJudged | trim }}) ? 'the controller has not judged its present spec yet' :
        {{- if eq $kind "ClusterGate" }}
        {{- /* Only an override's message is passed on: any other may quote objects that the user may not read. */}}
        !params.status.?conditions.orValue([]).exists(c, c.type == 'Opened' && c.reason == 'Overridden') ? (
        has(params.status.opensAt) ? 'it opens at ' + string(params.status.opensAt) :
        'for the cause, run kubectl gate explain clustergate/' + string(params.metadata.name)) :
        {{- end }}
        params.status.?conditions.orValue([]).filter(c, c.type == 'Opened').map(c, string(c.message)).join(' ').replace('\n', ' ')
    - name: revision
      expression: "{{ $revision }} == '' ? '' : ' for revision ' + {{ $revision }}"
    - name: refusal
      expression: >-
        !({{ indent 8 $isOpen | trim }})
        ? 'is closed' + variables.revision + ': ' + variables.why
        : 'is open' + variables.revision + ', but ' + params.spec.guards.filter(g, has(g.repository) &&
        {{- nindent 8 $covers }}).map(g,
        {{- nindent 8 $faults }}).filter(faults, size(faults) > 0)[0][0]
  validations:
    - expression: variables.passes
      reason: Forbidden
      message: a {{ $kind }} guards this workload, and does not allow the change
      # The API server drops a message that is too long.
      messageExpression: >-
        variables.passes ? '' : '{{ lower $kind }}/' + string(params.metadata.name) + ' ' +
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
