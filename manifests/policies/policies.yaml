# Generated from the chart by `make generate`. Do not edit.
---
# Here, and not with the other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-cluster-overrider
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [clustergates]
    verbs: [get, list, watch, patch, override, override-only]
---
# Limits the role below. RBAC cannot limit patch to a field, and whoever edits a ClusterGate's rules can read the whole cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-cluster-overrides
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: cluster-overrides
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
        gate.spec.all(key, key == 'override' || dyn(object).spec[?key] == dyn(oldObject).spec[?key]) &&
        gate.metadata.all(key, key in ['managedFields', 'generation'] || dyn(object).metadata[?key] == dyn(oldObject).metadata[?key]))
      reason: Forbidden
      message: "the role gate-cluster-overrider may change only the override of a locked ClusterGate, one with the label gate.sh/locked=true"
---
# Flux takes over what a field manager named kubectl... has written, and removes it if Git lacks it. That would lift
# a closing, or on a locked gate stop Flux. This refuses such an override. It never sees a status write.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-flux-overrides
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: flux-overrides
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
      expression: has(object.spec.override) && object.spec.?override != oldObject.spec.?override
  validations:
    - expression: >-
        !dyn(object).metadata.?managedFields.orValue([]).exists(entry,
        entry.?manager.orValue('').startsWith('kubectl') && entry.?fieldsV1[?'f:spec'][?'f:override'].hasValue())
      # With Invalid, a deploy tool that forces its changes would delete the gate.
      reason: Forbidden
      message: >-
        Flux applies this gate, and would remove an override that kubectl has written:
        use kubectl gate open, close or resume, or add --field-manager=on-call to your command
---
# Enforces the guards of ClusterGates. It runs once for each that is labelled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-cluster-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: cluster-guards
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: ClusterGate}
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
        g.kind == request.kind.kind && [object, oldObject].exists(w, w != null && (
        has(g.name) ? w.metadata.name == g.name :
        has(g.matchLabels) ? g.matchLabels.all(key, w.metadata.?labels[?key] == optional.of(g.matchLabels[key])) :
        !has(g.repository) || [(request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template.spec].exists(pod,
        (pod.containers + pod.?initContainers.orValue([])).exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))))) && !(
        params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('') &&
        params.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp) &&
        (!has(g.repository) || request.operation == 'DELETE' || size(
        [[object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)].map(t, [params.spec.?revision.orValue('')].map(revision,
        (revision == '' ? ['it has no revision for ' + g.repository + ' to run'] : []) +
        (t[0].spec.containers + t[0].spec.?initContainers.orValue([])).filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)) &&
        c.image != g.repository + ':' + revision && !c.image.endsWith('@' + revision))
        .map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +
        t[size(t) - 1].spec.containers.filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        .map(c, string(c.name)).filter(name, !t[0].spec.containers.exists(c, c.name == name && (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))
        .map(name, 'container ' + name + ' must go on using ' + g.repository) +
        (t[0].spec.containers.exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        ? [] : ['a container must use ' + g.repository]))[0])[0]) == 0)))
  variables:
    - name: templates
      expression: >-
        [object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)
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
        !(params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('')) ? 'the controller has not judged its present spec yet' :
        !params.status.?conditions.orValue([]).exists(c, c.type == 'Opened' && c.reason == 'Overridden') ? (
        has(params.status.opensAt) ? 'it opens at ' + string(params.status.opensAt) :
        'for the cause, run kubectl gate explain clustergate/' + string(params.metadata.name)) :
        params.status.?conditions.orValue([]).filter(c, c.type == 'Opened').map(c, string(c.message)).join(' ').replace('\n', ' ')
    - name: revision
      expression: "params.spec.?revision.orValue('') == '' ? '' : ' for revision ' + params.spec.?revision.orValue('')"
    - name: refusal
      expression: >-
        !(params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('') &&
        params.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp))
        ? 'is closed' + variables.revision + ': ' + variables.why
        : 'is open' + variables.revision + ', but ' + params.spec.guards.filter(g, has(g.repository) &&
        g.kind == request.kind.kind && [object, oldObject].exists(w, w != null && (
        has(g.name) ? w.metadata.name == g.name :
        has(g.matchLabels) ? g.matchLabels.all(key, w.metadata.?labels[?key] == optional.of(g.matchLabels[key])) :
        !has(g.repository) || [(request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template.spec].exists(pod,
        (pod.containers + pod.?initContainers.orValue([])).exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))))).map(g,
        [[object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)].map(t, [params.spec.?revision.orValue('')].map(revision,
        (revision == '' ? ['it has no revision for ' + g.repository + ' to run'] : []) +
        (t[0].spec.containers + t[0].spec.?initContainers.orValue([])).filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)) &&
        c.image != g.repository + ':' + revision && !c.image.endsWith('@' + revision))
        .map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +
        t[size(t) - 1].spec.containers.filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        .map(c, string(c.name)).filter(name, !t[0].spec.containers.exists(c, c.name == name && (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))
        .map(name, 'container ' + name + ' must go on using ' + g.repository) +
        (t[0].spec.containers.exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        ? [] : ['a container must use ' + g.repository]))[0])[0]).filter(faults, size(faults) > 0)[0][0]
  validations:
    - expression: variables.passes
      reason: Forbidden
      message: a ClusterGate guards this workload, and does not allow the change
      # The API server drops a message that is too long.
      messageExpression: >-
        variables.passes ? '' : 'clustergate/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal)
---
# Enforces the guards of Gates. It runs once for each that is labelled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guards
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: Gate}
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
        g.kind == request.kind.kind && [object, oldObject].exists(w, w != null && (
        has(g.name) ? w.metadata.name == g.name :
        has(g.matchLabels) ? g.matchLabels.all(key, w.metadata.?labels[?key] == optional.of(g.matchLabels[key])) :
        !has(g.repository) || [(request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template.spec].exists(pod,
        (pod.containers + pod.?initContainers.orValue([])).exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))))) && !(
        params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('') &&
        params.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp) &&
        (!has(g.repository) || request.operation == 'DELETE' || size(
        [[object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)].map(t, [params.spec.?revision.orValue('')].map(revision,
        (revision == '' ? ['it has no revision for ' + g.repository + ' to run'] : []) +
        (t[0].spec.containers + t[0].spec.?initContainers.orValue([])).filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)) &&
        c.image != g.repository + ':' + revision && !c.image.endsWith('@' + revision))
        .map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +
        t[size(t) - 1].spec.containers.filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        .map(c, string(c.name)).filter(name, !t[0].spec.containers.exists(c, c.name == name && (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))
        .map(name, 'container ' + name + ' must go on using ' + g.repository) +
        (t[0].spec.containers.exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        ? [] : ['a container must use ' + g.repository]))[0])[0]) == 0)))
  variables:
    - name: templates
      expression: >-
        [object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)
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
        !(params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('')) ? 'the controller has not judged its present spec yet' :
        params.status.?conditions.orValue([]).filter(c, c.type == 'Opened').map(c, string(c.message)).join(' ').replace('\n', ' ')
    - name: revision
      expression: "params.spec.?revision.orValue('') == '' ? '' : ' for revision ' + params.spec.?revision.orValue('')"
    - name: refusal
      expression: >-
        !(params.?status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        params.status.?revision.orValue('') == params.spec.?revision.orValue('') &&
        params.status.?state.orValue('') == 'Opened' && !has(dyn(params).metadata.deletionTimestamp))
        ? 'is closed' + variables.revision + ': ' + variables.why
        : 'is open' + variables.revision + ', but ' + params.spec.guards.filter(g, has(g.repository) &&
        g.kind == request.kind.kind && [object, oldObject].exists(w, w != null && (
        has(g.name) ? w.metadata.name == g.name :
        has(g.matchLabels) ? g.matchLabels.all(key, w.metadata.?labels[?key] == optional.of(g.matchLabels[key])) :
        !has(g.repository) || [(request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template.spec].exists(pod,
        (pod.containers + pod.?initContainers.orValue([])).exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))))).map(g,
        [[object, oldObject].filter(w, w != null).map(w, (request.kind.kind == 'CronJob' ? dyn(w).spec.jobTemplate : dyn(w)).spec.template)].map(t, [params.spec.?revision.orValue('')].map(revision,
        (revision == '' ? ['it has no revision for ' + g.repository + ' to run'] : []) +
        (t[0].spec.containers + t[0].spec.?initContainers.orValue([])).filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)) &&
        c.image != g.repository + ':' + revision && !c.image.endsWith('@' + revision))
        .map(c, 'container ' + string(c.name) + ' must run that revision, not ' + string(c.image)) +
        t[size(t) - 1].spec.containers.filter(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        .map(c, string(c.name)).filter(name, !t[0].spec.containers.exists(c, c.name == name && (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository))))
        .map(name, 'container ' + name + ' must go on using ' + g.repository) +
        (t[0].spec.containers.exists(c, (c.image == g.repository || c.image.startsWith(g.repository + '@') || c.image.startsWith(g.repository + ':') && c.image.lastIndexOf('/') < size(g.repository)))
        ? [] : ['a container must use ' + g.repository]))[0])[0]).filter(faults, size(faults) > 0)[0][0]
  validations:
    - expression: variables.passes
      reason: Forbidden
      message: a Gate guards this workload, and does not allow the change
      # The API server drops a message that is too long.
      messageExpression: >-
        variables.passes ? '' : 'gate/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal)
---
# Refuses guards that the bindings above would not see.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-guarding
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guarding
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
# Makes a GateApproval name its true author.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-approvals
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [gateapprovals]
  variables:
    - name: deployers
      expression: "[\"system:serviceaccount:argocd:argocd-application-controller\",\"system:serviceaccount:argocd:argocd-server\",\"system:serviceaccount:kube-system:argocd-manager\",\"system:serviceaccount:flux-system:kustomize-controller\",\"system:serviceaccount:flux-system:helm-controller\"]"
    - name: lackedGroups
      expression: object.spec.by.?groups.orValue([]).filter(group, !(group in request.userInfo.?groups.orValue([])))
  validations:
    - expression: request.operation != 'CREATE' || object.spec.by.username == request.userInfo.username
      reason: Forbidden
      message: spec.by.username must be your own
      messageExpression: "'spec.by.username must be your own, ' + request.userInfo.username + ': nobody may decide for another'"
    - expression: request.operation != 'CREATE' || size(variables.lackedGroups) == 0
      reason: Forbidden
      message: spec.by.groups must be among your own
      messageExpression: "'spec.by.groups must be among your own, and you are not in ' + variables.lackedGroups[0]"
    - expression: request.operation == 'CREATE' || !(request.userInfo.username in variables.deployers)
      reason: Forbidden
      message: an account in policies.deployers may not change or delete a GateApproval, whatever RBAC says
---
# Enforces the label gate.sh/locked. It never sees a status write.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-locks
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: locks
spec:
  failurePolicy: Fail
  matchConstraints:
    # Matches the old object or the new.
    objectSelector:
      matchLabels:
        gate.sh/locked: "true"
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [gates, clustergates]
  variables:
    - name: deployers
      expression: "[\"system:serviceaccount:argocd:argocd-application-controller\",\"system:serviceaccount:argocd:argocd-server\",\"system:serviceaccount:kube-system:argocd-manager\",\"system:serviceaccount:flux-system:kustomize-controller\",\"system:serviceaccount:flux-system:helm-controller\"]"
    - name: isDeployer
      expression: request.userInfo.username in variables.deployers
    - name: isCollector
      expression: request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    # A request to delete a collection has no name.
    - name: gate
      expression: "dyn(request.operation == 'DELETE' ? oldObject : object)"
    - name: before
      expression: "dyn(request.operation == 'CREATE' ? dyn({'metadata': {}, 'spec': {}}) : dyn(oldObject))"
    - name: specChanges
      expression: >-
        [variables.gate.spec, variables.before.spec].map(spec, spec.filter(key,
        !(key in ['revision', 'override']) && variables.gate.spec[?key] != variables.before.spec[?key]))
    - name: labelChanges
      expression: >-
        [variables.gate.metadata, variables.before.metadata].map(metadata, metadata.?labels.orValue({}).filter(key,
        key.startsWith('gate.sh/') && variables.gate.metadata.?labels[?key] != variables.before.metadata.?labels[?key]))
    - name: finalizersAreFree
      expression: >-
        variables.gate.metadata.?finalizers == variables.before.metadata.?finalizers ||
        has(variables.before.metadata.deletionTimestamp) &&
        variables.gate.metadata.?finalizers.orValue([]).all(name, name in variables.before.metadata.?finalizers.orValue([]))
    # What takes the verb configure, in words, or ''. An owner counts, since the garbage collector deletes for it.
    - name: configures
      expression: >-
        request.operation == 'CREATE' ? 'creating it' :
        request.operation == 'DELETE' ? (
        variables.isCollector || has(variables.gate.metadata.namespace) && has(namespaceObject.metadata.deletionTimestamp) ? '' : 'deleting it') :
        size(variables.specChanges[0] + variables.specChanges[1]) > 0 ? 'changing spec.' + (variables.specChanges[0] + variables.specChanges[1])[0] :
        size(variables.labelChanges[0] + variables.labelChanges[1]) > 0 ? 'changing the label ' + (variables.labelChanges[0] + variables.labelChanges[1])[0] :
        variables.gate.metadata.?ownerReferences != variables.before.metadata.?ownerReferences && !variables.isCollector ? 'changing its owners' :
        variables.gate.metadata.?generateName != variables.before.metadata.?generateName ? 'changing its generateName' :
        !variables.finalizersAreFree ? 'changing its finalizers' : ''
    - name: overrides
      expression: variables.gate.spec.?override != variables.before.spec.?override
    - name: locks
      expression: variables.before.metadata.?labels[?'gate.sh/locked'].orValue('') != 'true'
    - name: rights
      expression: >-
        authorizer.group('gate.sh').resource(request.resource.resource)
        .namespace(variables.gate.metadata.?namespace.orValue('')).name(variables.gate.metadata.name)
    - name: caller
      expression: "dyn({'username': request.userInfo.username})"
    # Whether then is one that stood before, by itself or as the override.
    - name: keepsThen
      expression: >-
        variables.gate.spec.override.?then == variables.before.spec.?override.?then ||
        ['state', 'reason', 'until', 'by'].all(key, variables.gate.spec.override.then[?key] == variables.before.spec.?override[?key])
  validations:
    - expression: "!variables.isDeployer || variables.configures == '' && !variables.overrides"
      reason: Forbidden
      message: the gate is locked, and an account in policies.deployers may change only its revision
      messageExpression: >-
        'the gate is locked: ' + (variables.configures == '' ? 'changing its override' : variables.configures) +
        ' is refused to an account in policies.deployers, whatever RBAC says'
    - expression: variables.configures == '' || variables.rights.check('configure').allowed()
      reason: Forbidden
      message: the gate is locked, and this takes the RBAC verb configure
      messageExpression: "'the gate is locked: ' + variables.configures + ' takes the RBAC verb configure on ' + request.resource.resource + '.gate.sh'"
    - expression: "!variables.overrides || variables.rights.check('override').allowed()"
      reason: Forbidden
      message: the gate is locked, and changing its override takes the RBAC verb override
      messageExpression: >-
        'the gate is locked: changing its override takes the RBAC verb override on ' + request.resource.resource +
        '.gate.sh, as in the role gate-' + (request.resource.resource == 'gates' ? 'overrider' : 'cluster-overrider')
    - expression: "!variables.overrides || !has(variables.gate.spec.override) || variables.gate.spec.override.?by == optional.of(variables.caller)"
      reason: Forbidden
      message: the gate is locked, and spec.override.by.username must be your own
      messageExpression: "'the gate is locked: spec.override.by.username must be your own, ' + request.userInfo.username + '; kubectl gate fills it in'"
    - expression: >-
        !variables.overrides || !variables.gate.spec.?override.?then.hasValue() ||
        variables.gate.spec.override.then.?by == optional.of(variables.caller) || variables.keepsThen
      reason: Forbidden
      message: "the gate is locked: spec.override.then must be an override that stood before, or have your own name in by.username"
    - expression: >-
        !variables.locks || [variables.gate.spec.?override.?by, variables.gate.spec.?override.?then.?by].all(by, by.orValue(variables.caller) == variables.caller)
      reason: Forbidden
      message: "the gate cannot be locked while its override names someone else, since nothing has checked that: remove the override, or set it yourself"
---
# Limits the right to patch Pods, which the controller has with --release-pods, to removing its own scheduling gates.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-pods
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: pods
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
        request.userInfo.username == 'system:serviceaccount:gate-system:gate-controller' &&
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-cluster-overrides
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: cluster-overrides
spec:
  policyName: gate-controller-cluster-overrides
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-flux-overrides
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: flux-overrides
spec:
  policyName: gate-controller-flux-overrides
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-cluster-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: cluster-guards
spec:
  policyName: gate-controller-cluster-guards
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels:
        gate.sh/guarding: "true"
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guards
spec:
  policyName: gate-controller-guards
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels:
        gate.sh/guarding: "true"
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-guarding
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guarding
spec:
  policyName: gate-controller-guarding
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-approvals
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: approvals
spec:
  policyName: gate-controller-approvals
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-locks
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: locks
spec:
  policyName: gate-controller-locks
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-pods
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: pods
spec:
  policyName: gate-controller-pods
  validationActions: [Deny]
