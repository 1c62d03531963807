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
# Here, and not with the controller's other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-gate-edits
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, clustergates]
    verbs: [patch]
---
# Here, and not with the controller's other roles, so that it comes and goes with its policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-guarded-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-gate-edits
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-gate-edits
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-guarded-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-guarded-images
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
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
        gate.spec.all(key, key in ['override', 'exceptions'] || dyn(object).spec[?key] == dyn(oldObject).spec[?key]) &&
        gate.metadata.all(key, key in ['managedFields', 'generation'] || dyn(object).metadata[?key] == dyn(oldObject).metadata[?key]))
      reason: Forbidden
      message: "the role gate-cluster-overrider may change only the override and the exceptions of a locked ClusterGate, one with the label gate.sh/locked=true"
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
# Limits the role below. RBAC cannot limit patch to a field.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-gate-edits
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: gate-edits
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
      expression: request.userInfo.username == 'system:serviceaccount:gate-system:gate-controller'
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
      matchExpressions:
        - {key: gate.sh/guards, operator: In, values: [enforced]}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [cronjobs, jobs]
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rollouts]
  matchConditions:
    - name: needs-the-full-check
      expression: >-
        has(params.spec.guards) && params.spec.guards.exists(g, (
        (!has(g.kind) || g.kind == request.kind.kind) && (
        has(g.name) ? g.name == (object == null ? oldObject : object).metadata.name :
        has(g.matchLabels) ? [object, oldObject].exists(w, w != null && g.matchLabels.all(key, w.metadata.?labels[?key] == g.matchLabels[?key])) :
        !has(g.repository) || [g.repository.substring(g.repository.lastIndexOf('/') + 1)].exists(ending, has(g.mirrors) && g.mirrors.exists(name, !name.endsWith(ending)) || [
        object == null ? {} : (request.kind.kind == 'CronJob' ? object.spec.jobTemplate : object).spec.?template.?spec.orValue({}),
        oldObject == null ? {} : (request.kind.kind == 'CronJob' ? oldObject.spec.jobTemplate : oldObject).spec.?template.?spec.orValue({}),
        ].exists(pod,
        has(pod.containers) && pod.containers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.initContainers) && pod.initContainers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.volumes) && pod.volumes.exists(v, has(v.image) && v.image.?reference.orValue('').indexOf(ending) >= 0))))) && !(
        request.operation == 'UPDATE' && params.?status.?state.orValue('') == 'Opened' && params.status.observedGeneration == params.metadata.generation &&
        params.status.?revision == params.spec.?revision &&
        !has(params.status.validUntil) && !has(params.spec.override) && !has(params.metadata.deletionTimestamp) && (
        !has(g.repository) || has(params.spec.revision) && !has(g.mirrors) && request.kind.group == 'apps' && [object.spec.template.spec].all(pod,
        !pod.?volumes.orValue([]).exists(v, has(v.image)) &&
        [pod.containers.map(c, c.image == g.repository + ':' + params.spec.revision, c.name)].all(names, size(names) > 0 &&
        (pod.containers + pod.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).all(c,
        c.name in names || c.image.indexOf(g.repository.substring(g.repository.lastIndexOf('/') + 1)) < 0))))))
  variables:
    # The workload as it would be, and for an update also as it is. A deletion is checked as if it were a creation.
    - name: workloads
      expression: >-
        request.operation == 'UPDATE' ? [dyn(object), dyn(oldObject)] : [request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)]
    - name: templates
      expression: >-
        variables.workloads.map(w, (request.kind.kind == 'Pod' ? w : (request.kind.kind == 'CronJob' ? w.spec.jobTemplate : w).spec.?template.orValue({})))
    - name: pods
      expression: variables.templates.map(template, template.?spec.orValue({}))
    # For each of those, every place that names an image.
    - name: places
      expression: >-
        variables.pods.map(pod,
        (pod.?containers.orValue([]) + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
        .map(c, ['container ' + string(c.name), string(c.?image.orValue(''))]) +
        pod.?volumes.orValue([]).filter(v, has(v.image))
        .map(v, ['volume ' + string(v.name), string(v.image.?reference.orValue(''))]))
    # The same, with each image's full name and its version, such as :v2 or @sha256:...
    - name: images
      expression: >-
        variables.places.map(places, places.map(place, [place[1].find('^([^/@]*/)*[^/:@]*')].map(name, {
        'place': place[0], 'written': place[1], 'version': place[1].substring(size(name)),
        'name': [name.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [name.substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]})[0]))
    - name: isPodOrReplicaSet
      expression: request.kind.kind in ['Pod', 'ReplicaSet', 'ReplicationController']
    # The images that the request starts to run. A ReplicaSet with no replicas runs none.
    - name: newImages
      expression: >-
        request.operation != 'UPDATE' ||
        variables.isPodOrReplicaSet && variables.workloads[1].spec.?replicas.orValue(1) == 0 && variables.workloads[0].spec.?replicas.orValue(1) > 0
        ? variables.images[0]
        : variables.images[0].filter(image, !variables.places[1].exists(place, place[1] == image.written))
    # A deletion that stops nothing: the workload is going anyway, or is a Job that has finished.
    - name: isTidyingUp
      expression: >-
        request.operation == 'DELETE' && (
        has(namespaceObject.metadata.deletionTimestamp) || has(variables.workloads[0].metadata.deletionTimestamp) ||
        request.kind.kind == 'Job' &&
        variables.workloads[0].?status.?conditions.orValue([]).exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True'))
    - name: isDeletedForGood
      expression: >-
        request.operation == 'DELETE' && variables.workloads[0].metadata.?annotations[?'gate.sh/delete-for-good'].orValue('') == 'true'
    - name: restartAnnotations
      expression: "[\"kubectl.kubernetes.io/restartedAt\",\"cattle.io/timestamp\",\"reloader.stakater.com/last-reloaded-from\"]"
    - name: keepsMetadata
      expression: >-
        [variables.templates.map(template, template.?metadata.orValue({}))].all(both, both.all(metadata,
        metadata.all(key, key == 'annotations' || both[0][?key] == both[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key in variables.restartAnnotations || both[0].?annotations[?key] == both[1].?annotations[?key])))
    # Reloader restarts a workload by giving a container a variable.
    - name: keepsContainers
      expression: >-
        [variables.pods.map(pod, pod.?containers.orValue([]))].all(both,
        both[0].map(c, c.name) == both[1].map(c, c.name) &&
        both[0].all(after, both[1].all(before, before.name != after.name ||
        [after, before].all(c, c.all(key, key == 'env' || after[?key] == before[?key])) &&
        [[after, before].map(c, c.?env.orValue([]).filter(v, !v.name.startsWith('STAKATER_') || has(v.valueFrom)))].all(env, env[0] == env[1]))))
    # The request changes nothing of the Pods, or only restarts them.
    - name: keepsTemplate
      expression: >-
        request.operation == 'UPDATE' && variables.workloads[0].spec.?workloadRef == variables.workloads[1].spec.?workloadRef &&
        variables.keepsMetadata && (variables.pods[0] == variables.pods[1] ||
        variables.pods.all(pod, pod.all(key, key == 'containers' || variables.pods[0][?key] == variables.pods[1][?key])) && variables.keepsContainers)
    - name: times
      expression: >-
        request.operation == 'CREATE' ? [timestamp(variables.workloads[0].metadata.creationTimestamp)] :
        variables.workloads[0].metadata.?managedFields.orValue([]).filter(entry, has(entry.time)).map(entry, timestamp(entry.time))
    - name: latestTime
      expression: "size(variables.times) > 0 ? variables.times.max() : timestamp(0)"
    # The API server itself changes a DaemonSet's annotation, after it has dated the request.
    - name: addsOrChangesField
      expression: >-
        size(variables.newImages) > 0 ||
        ['labels', 'annotations'].exists(field, [variables.workloads.map(w, w.metadata[?field].orValue({}))].exists(both,
        both[0].exists(key, key != 'deprecated.daemonset.template.generation' && both[0][?key] != both[1][?key]))) ||
        has(variables.workloads[0].spec.workloadRef) && variables.workloads[0].spec.workloadRef.?name != variables.workloads[1].spec.?workloadRef.?name ||
        ![variables.templates].exists(pair11,
        pair11[0] == pair11[1] || type(pair11[0]) == type(pair11[1]) && (type(pair11[0]) == map || type(pair11[0]) == list) && pair11[0].all(part, (
        type(pair11[0]) == map ? (part in pair11[1] ? [[pair11[0][part], pair11[1][part]]] : []) :
        part in pair11[1] ? [[part, part]] : pair11[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair10, pair10[0] == pair10[1] || type(pair10[0]) == type(pair10[1]) && (type(pair10[0]) == map || type(pair10[0]) == list) && pair10[0].all(part, (
        type(pair10[0]) == map ? (part in pair10[1] ? [[pair10[0][part], pair10[1][part]]] : []) :
        part in pair10[1] ? [[part, part]] : pair10[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair9, pair9[0] == pair9[1] || type(pair9[0]) == type(pair9[1]) && (type(pair9[0]) == map || type(pair9[0]) == list) && pair9[0].all(part, (
        type(pair9[0]) == map ? (part in pair9[1] ? [[pair9[0][part], pair9[1][part]]] : []) :
        part in pair9[1] ? [[part, part]] : pair9[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair8, pair8[0] == pair8[1] || type(pair8[0]) == type(pair8[1]) && (type(pair8[0]) == map || type(pair8[0]) == list) && pair8[0].all(part, (
        type(pair8[0]) == map ? (part in pair8[1] ? [[pair8[0][part], pair8[1][part]]] : []) :
        part in pair8[1] ? [[part, part]] : pair8[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair7, pair7[0] == pair7[1] || type(pair7[0]) == type(pair7[1]) && (type(pair7[0]) == map || type(pair7[0]) == list) && pair7[0].all(part, (
        type(pair7[0]) == map ? (part in pair7[1] ? [[pair7[0][part], pair7[1][part]]] : []) :
        part in pair7[1] ? [[part, part]] : pair7[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair6, pair6[0] == pair6[1] || type(pair6[0]) == type(pair6[1]) && (type(pair6[0]) == map || type(pair6[0]) == list) && pair6[0].all(part, (
        type(pair6[0]) == map ? (part in pair6[1] ? [[pair6[0][part], pair6[1][part]]] : []) :
        part in pair6[1] ? [[part, part]] : pair6[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair5, pair5[0] == pair5[1] || type(pair5[0]) == type(pair5[1]) && (type(pair5[0]) == map || type(pair5[0]) == list) && pair5[0].all(part, (
        type(pair5[0]) == map ? (part in pair5[1] ? [[pair5[0][part], pair5[1][part]]] : []) :
        part in pair5[1] ? [[part, part]] : pair5[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair4, pair4[0] == pair4[1] || type(pair4[0]) == type(pair4[1]) && (type(pair4[0]) == map || type(pair4[0]) == list) && pair4[0].all(part, (
        type(pair4[0]) == map ? (part in pair4[1] ? [[pair4[0][part], pair4[1][part]]] : []) :
        part in pair4[1] ? [[part, part]] : pair4[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair3, pair3[0] == pair3[1] || type(pair3[0]) == type(pair3[1]) && (type(pair3[0]) == map || type(pair3[0]) == list) && pair3[0].all(part, (
        type(pair3[0]) == map ? (part in pair3[1] ? [[pair3[0][part], pair3[1][part]]] : []) :
        part in pair3[1] ? [[part, part]] : pair3[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair2, pair2[0] == pair2[1] || type(pair2[0]) == type(pair2[1]) && (type(pair2[0]) == map || type(pair2[0]) == list) && pair2[0].all(part, (
        type(pair2[0]) == map ? (part in pair2[1] ? [[pair2[0][part], pair2[1][part]]] : []) :
        part in pair2[1] ? [[part, part]] : pair2[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair1, pair1[0] == pair1[1] || type(pair1[0]) == type(pair1[1]) && (type(pair1[0]) == map || type(pair1[0]) == list) && pair1[0].all(part, (
        type(pair1[0]) == map ? (part in pair1[1] ? [[pair1[0][part], pair1[1][part]]] : []) :
        part in pair1[1] ? [[part, part]] : pair1[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair0, pair0[0] == pair0[1] || type(pair0[0]) == type(pair0[1]) && (type(pair0[0]) == map || type(pair0[0]) == list))))))))))))))))))))))))
    # Older versions of Kubernetes keep a Pod's old times when it gets an ephemeral container.
    - name: isDated
      expression: >-
        request.operation == 'CREATE' ||
        request.operation == 'UPDATE' && request.?subResource.orValue('') == '' && size(variables.times) > 0 && variables.addsOrChangesField
    - name: spec
      expression: dyn(params).spec
    - name: status
      expression: dyn(params).?status.orValue({})
    - name: revision
      expression: string(variables.spec.?revision.orValue(''))
    - name: isBeingDeleted
      expression: has(dyn(params).metadata.deletionTimestamp)
    # The controller's verdict is for the present spec.
    - name: isEvaluated
      expression: >-
        variables.status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        variables.status.?revision.orValue('') == variables.revision
    - name: verdict
      expression: >-
        (variables.status.?conditions.orValue([]).filter(c, c.type == 'Opened') + [{'reason': '', 'message': ''}])[0]
    # An override is read from the spec, so that it works without a controller.
    - name: isOpenedByHand
      expression: >-
        variables.spec.?override.?state.orValue('') == 'Opened' && variables.spec.override.?revision.orValue(variables.revision) == variables.revision
    - name: isOpenedByVerdict
      expression: >-
        variables.isEvaluated && variables.status.?state.orValue('') == 'Opened' && variables.verdict.reason != 'Overridden'
    # The closing overrides. Only the controller can tell that one has ended, since a client can claim that it is later.
    - name: closings
      expression: >-
        [variables.spec.?override.orValue({}), variables.spec.?override.?then.orValue({})].filter(override,
        override.?state.orValue('') == 'Closed' && (!has(override.until) || !variables.isEvaluated || variables.verdict.reason == 'Overridden'))
    # The end of each opening, or '' for one without.
    - name: openings
      expression: >-
        variables.isBeingDeleted ? [] :
        (variables.isOpenedByVerdict ? [string(variables.status.?validUntil.orValue(''))] : []) +
        (variables.isOpenedByHand ? [string(variables.spec.override.?until.orValue(''))] : [])
    # No deletion is dated. If that refused them all, nothing could ever be deleted under a time window.
    - name: deletesByTheRules
      expression: >-
        request.operation == 'DELETE' && size(variables.openings) > 0 && variables.isOpenedByVerdict && variables.verdict.reason != 'Rollback' &&
        has(variables.status.validUntil) && variables.latestTime < timestamp(variables.status.validUntil)
    - name: isOpen
      expression: >-
        variables.openings.exists(end, end == '' || (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end))) || variables.deletesByTheRules
    # The end of each exception for this workload.
    - name: exceptions
      expression: >-
        variables.spec.?exceptions.orValue([]).filter(e, e.namespace == request.namespace &&
        (!has(e.name) || e.name == variables.workloads[0].metadata.name)).map(e, string(e.until))
    - name: isExcepted
      expression: >-
        variables.exceptions.exists(end, (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end)))
    # For each guard, the full names of its repository and of its mirrors.
    - name: guards
      expression: >-
        variables.spec.guards.map(guard, {'guard': guard, 'names': dyn(
        (has(guard.repository) ? [guard.repository] + guard.?mirrors.orValue([]) : []).map(name,
        [string(name).find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [string(name).substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]))})
    # The same, with the images of those names, after and before. A copy ends in the repository's path, and is not among them.
    - name: matches
      expression: >-
        variables.guards.map(g, {
        'guard': g.guard,
        'images': dyn(variables.images.map(images, images.filter(image, image.name in g.names))),
        'copies': dyn(size(g.names) == 0 ? [] : [g.names[0].substring(g.names[0].indexOf('/'))].map(path,
        path.lastIndexOf('/') == 0 ? [] : variables.images[0].filter(image, image.name.endsWith(path) && !(image.name in g.names)))[0])})
    - name: covering
      expression: >-
        variables.matches.filter(m, [size(m.copies) > 0 || m.images.exists(images, size(images) > 0)].exists(usesRepository,
        m.guard.?kind.orValue(request.kind.kind) == request.kind.kind && (
        has(m.guard.name) ? m.guard.name == variables.workloads[0].metadata.name :
        has(m.guard.matchLabels) ? variables.workloads.exists(w, m.guard.matchLabels.all(key, w.metadata.?labels[?key] == m.guard.matchLabels[?key])) :
        !has(m.guard.repository) || usesRepository)))
    - name: repositories
      expression: variables.covering.filter(m, has(m.guard.repository))
    # The guarded images, after and before, each with the revisions that it can be said to run.
    - name: guarded
      expression: >-
        variables.images.map(images, images.map(image, [variables.repositories.filter(m, m.images.exists(list, image in list))].map(matches, {
        'image': dyn(image), 'isGuarded': dyn(size(matches) > 0),
        'revisions': dyn(image.version == '' ? [] : [image.version.substring(1).split('@')].map(parts,
        [image.version.substring(1)] + (size(parts) != 2 ? [] : matches.all(m, m.guard.?anyDigest.orValue(false)) ? parts : [parts[1]]))[0])})[0])
        .filter(g, g.isGuarded))
    - name: copyFaults
      expression: >-
        variables.repositories.filter(m, size(m.copies) > 0).map(m,
        'guards ' + string(m.guard.repository) + ', and ' + string(m.copies[0].written) + ' looks like a copy of it: list its name in the mirrors of the guard')
    # What keeps an open gate from admitting the workload.
    - name: imageFaults
      expression: >-
        variables.repositories.filter(m, variables.revision == '').map(m, 'it has no revision for ' + string(m.guard.repository) + ' to run') +
        variables.guarded[0].filter(g, !(variables.revision in g.revisions)).map(g,
        string(g.image.place) + ' must run that revision, not ' + string(g.image.written) +
        (g.image.version.startsWith(':' + variables.revision + '@') ? ': the digest decides what runs, unless the guard has anyDigest: true' : '')) +
        variables.repositories.map(m, request.operation != 'UPDATE' ? [] : m.images[1].filter(old,
        variables.pods[1].?containers.orValue([]).exists(c, 'container ' + string(c.name) == old.place) && !m.images[0].exists(image, image.place == old.place))
        .map(old, string(old.place) + ' must go on using ' + string(m.guard.repository))).filter(faults, size(faults) > 0).map(faults, string(faults[0])) +
        variables.repositories.filter(m, size(m.images[0]) == 0).map(m, 'a container must use ' + string(m.guard.repository))
    # The same revisions that the controller would roll back to.
    - name: passed
      expression: >-
        variables.isBeingDeleted || size(variables.closings) > 0 ? [] :
        variables.status.?passedRevisions.orValue([]).filter(r, has(r.time) && !r.?allRevisions.orValue(false) && !r.?withdrawnEarlier.orValue(false) &&
        (!has(variables.spec.className) || r.?className.orValue('') == variables.spec.className))
    - name: allowsRollback
      expression: >-
        has(variables.spec.className) ? variables.status.?classAllowsRollback.orValue(false) : has(variables.spec.allowRollback)
    # When the gate first opened for what the workload runs. For a new workload, that is the newest revision. A revision
    # that an override has let in while no controller ran is newer than all.
    - name: runningSince
      expression: >-
        [variables.status.?passedRevisions.orValue([]) + variables.status.?withdrawnRevisions.orValue([])].map(known,
        known.filter(r, has(r.time) && (request.operation != 'UPDATE' || variables.guarded[1].exists(g, r.revision in g.revisions))).map(r, timestamp(r.time)) +
        (request.operation == 'UPDATE' && !known.exists(r, r.revision == variables.revision) && variables.guarded[1].exists(g, variables.revision in g.revisions)
        ? [timestamp('9999-01-01T00:00:00Z')] : []))[0]
    - name: olderRevisions
      expression: >-
        !variables.allowsRollback || size(variables.runningSince) == 0 ? [] :
        [variables.runningSince.max()].map(since, variables.passed.filter(r, timestamp(r.time) < since).map(r, r.revision))[0]
    - name: goesBack
      expression: >-
        size(variables.repositories) > 0 && variables.repositories.all(m, size(m.images[0]) > 0) &&
        variables.guarded[0].all(g, g.revisions.exists(revision, revision in variables.olderRevisions))
    # For a Pod or a ReplicaSet: the images that it starts to run, and may not.
    - name: unpassedImages
      expression: >-
        [variables.passed.map(r, r.revision) + (variables.isOpen ? [variables.revision] : [])].map(allowed,
        variables.guarded[0].filter(g, g.image in variables.newImages && !g.revisions.exists(revision, revision in allowed)))[0]
    - name: isLeftAlone
      expression: >-
        (request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:argo-rollouts:argo-rollouts"] && (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun']))) ||
        size(variables.covering) == 0 || variables.isTidyingUp || variables.isExcepted ||
        (variables.isPodOrReplicaSet ? size(variables.newImages) == 0 : variables.keepsTemplate)
    # A deletion needs an open gate that would admit the workload again.
    - name: isAdmitted
      expression: >-
        variables.isLeftAlone || variables.isDeletedForGood && variables.isOpen || size(variables.copyFaults) == 0 && (
        variables.isPodOrReplicaSet ? size(variables.unpassedImages) == 0 :
        variables.isOpen && size(variables.imageFaults) == 0 ||
        variables.goesBack && (request.operation != 'DELETE' || variables.isOpen))
    - name: forRevision
      expression: "variables.revision == '' ? '' : ' for revision ' + variables.revision"
    - name: whyClosed
      expression: >-
        variables.isBeingDeleted ? 'it is being deleted' :
        variables.isEvaluated && variables.status.?state.orValue('') == 'Closed' ? (
        string(variables.verdict.message)) :
        size(variables.openings) > 0 ? 'its opening ended at ' + string(variables.openings[0]) :
        size(variables.closings) > 0 ? 'closed by hand: ' + string(variables.closings[0].?reason.orValue('no reason given')) :
        'the controller has not evaluated its present spec yet'
    # The ends of the openings and exceptions that the request may have come before, had it been dated.
    - name: unsureEnds
      expression: >-
        variables.isDated || variables.isOpen ? [] :
        ((variables.isEvaluated && !variables.isOpenedByVerdict && variables.status.?state.orValue('') == 'Closed' ? [] : variables.openings) + variables.exceptions)
        .filter(end, request.operation == 'UPDATE' && size(variables.times) == 0 || variables.latestTime < timestamp(end))
    - name: refusal
      expression: >-
        size(variables.copyFaults) > 0 && request.operation != 'DELETE' ? string(variables.copyFaults[0]) :
        variables.isPodOrReplicaSet && size(variables.closings) == 0 && !variables.isBeingDeleted
        ? 'has not passed the revision of ' + string(variables.unpassedImages[0].image.written) :
        size(variables.unsureEnds) > 0 ? 'admits changes until ' + string(variables.unsureEnds[0]) + ', but this request carries no time: ' + (
        request.operation == 'DELETE' ? 'scale the workload to zero and delete it later, or open the gate without --for' :
        size(variables.times) == 0 ? 'the workload has no managedFields, so use kubectl apply --server-side' :
        'it only removes fields, so also add or change one, such as an annotation') :
        !variables.isOpen ? 'is closed' + variables.forRevision + ': ' + variables.whyClosed :
        request.operation != 'DELETE' ? 'is open' + variables.forRevision + ', but ' + string(variables.imageFaults[0]) :
        'is open' + variables.forRevision + ', but would not admit this workload again: ' + string((variables.copyFaults + variables.imageFaults)[0]) +
        '. To delete it anyway, annotate it with gate.sh/delete-for-good=true'
  validations:
    - expression: >-
        variables.isAdmitted || (request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
      reason: Forbidden
      message: a Gate guards this workload, and does not allow the change
      # The API server drops a message that is too long, or has a line break.
      messageExpression: >-
        variables.isAdmitted ? '' : 'gate/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal).replace('\n', ' ')
---
# Enforces the guards of Gates. It runs once for each that is labelled.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-strict-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: strict-guards
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: gate.sh/v1alpha1, kind: Gate}
  matchConstraints:
    # Here, not in the binding, so that a policy that cannot find its CRD also refuses only in these namespaces.
    namespaceSelector:
      matchExpressions:
        - {key: gate.sh/guards, operator: In, values: [strict]}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [cronjobs, jobs]
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rollouts]
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/ephemeralcontainers, replicationcontrollers]
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [replicasets]
  matchConditions:
    - name: needs-the-full-check
      expression: >-
        !(request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:argo-rollouts:argo-rollouts"] && (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun']))) &&
        has(params.spec.guards) && params.spec.guards.exists(g, (
        has(g.repository) && [g.repository.substring(g.repository.lastIndexOf('/') + 1)].exists(ending, has(g.mirrors) && g.mirrors.exists(name, !name.endsWith(ending)) || [
        object == null ? {} : request.kind.kind == 'Pod' ? object.spec : (request.kind.kind == 'CronJob' ? object.spec.jobTemplate : object).spec.?template.?spec.orValue({}),
        oldObject == null ? {} : request.kind.kind == 'Pod' ? oldObject.spec : (request.kind.kind == 'CronJob' ? oldObject.spec.jobTemplate : oldObject).spec.?template.?spec.orValue({}),
        ].exists(pod,
        has(pod.containers) && pod.containers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.initContainers) && pod.initContainers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.ephemeralContainers) && pod.ephemeralContainers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.volumes) && pod.volumes.exists(v, has(v.image) && v.image.?reference.orValue('').indexOf(ending) >= 0))) ||
        (!has(g.kind) || g.kind == request.kind.kind) && (
        has(g.name) ? g.name == (object == null ? oldObject : object).metadata.name :
        has(g.matchLabels) ? [object, oldObject].exists(w, w != null && g.matchLabels.all(key, w.metadata.?labels[?key] == g.matchLabels[?key])) :
        !has(g.repository))) && !(
        request.operation == 'UPDATE' && params.?status.?state.orValue('') == 'Opened' && params.status.observedGeneration == params.metadata.generation &&
        params.status.?revision == params.spec.?revision &&
        !has(params.status.validUntil) && !has(params.spec.override) && !has(params.metadata.deletionTimestamp) && (
        !has(g.repository) || has(params.spec.revision) && !has(g.mirrors) && request.kind.group == 'apps' && [object.spec.template.spec].all(pod,
        !pod.?volumes.orValue([]).exists(v, has(v.image)) &&
        [pod.containers.map(c, c.image == g.repository + ':' + params.spec.revision, c.name)].all(names, size(names) > 0 &&
        (pod.containers + pod.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).all(c,
        c.name in names || c.image.indexOf(g.repository.substring(g.repository.lastIndexOf('/') + 1)) < 0))))))
  variables:
    # The workload as it would be, and for an update also as it is. A deletion is checked as if it were a creation.
    - name: workloads
      expression: >-
        request.operation == 'UPDATE' ? [dyn(object), dyn(oldObject)] : [request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)]
    - name: templates
      expression: >-
        variables.workloads.map(w, (request.kind.kind == 'Pod' ? w : (request.kind.kind == 'CronJob' ? w.spec.jobTemplate : w).spec.?template.orValue({})))
    - name: pods
      expression: variables.templates.map(template, template.?spec.orValue({}))
    # For each of those, every place that names an image.
    - name: places
      expression: >-
        variables.pods.map(pod,
        (pod.?containers.orValue([]) + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
        .map(c, ['container ' + string(c.name), string(c.?image.orValue(''))]) +
        pod.?volumes.orValue([]).filter(v, has(v.image))
        .map(v, ['volume ' + string(v.name), string(v.image.?reference.orValue(''))]))
    # The same, with each image's full name and its version, such as :v2 or @sha256:...
    - name: images
      expression: >-
        variables.places.map(places, places.map(place, [place[1].find('^([^/@]*/)*[^/:@]*')].map(name, {
        'place': place[0], 'written': place[1], 'version': place[1].substring(size(name)),
        'name': [name.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [name.substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]})[0]))
    - name: isPodOrReplicaSet
      expression: request.kind.kind in ['Pod', 'ReplicaSet', 'ReplicationController']
    # The images that the request starts to run. A ReplicaSet with no replicas runs none.
    - name: newImages
      expression: >-
        request.operation != 'UPDATE' ||
        variables.isPodOrReplicaSet && variables.workloads[1].spec.?replicas.orValue(1) == 0 && variables.workloads[0].spec.?replicas.orValue(1) > 0
        ? variables.images[0]
        : variables.images[0].filter(image, !variables.places[1].exists(place, place[1] == image.written))
    # A deletion that stops nothing: the workload is going anyway, or is a Job that has finished.
    - name: isTidyingUp
      expression: >-
        request.operation == 'DELETE' && (
        has(namespaceObject.metadata.deletionTimestamp) || has(variables.workloads[0].metadata.deletionTimestamp) ||
        request.kind.kind == 'Job' &&
        variables.workloads[0].?status.?conditions.orValue([]).exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True'))
    - name: isDeletedForGood
      expression: >-
        request.operation == 'DELETE' && variables.workloads[0].metadata.?annotations[?'gate.sh/delete-for-good'].orValue('') == 'true'
    - name: restartAnnotations
      expression: "[\"kubectl.kubernetes.io/restartedAt\",\"cattle.io/timestamp\",\"reloader.stakater.com/last-reloaded-from\"]"
    - name: keepsMetadata
      expression: >-
        [variables.templates.map(template, template.?metadata.orValue({}))].all(both, both.all(metadata,
        metadata.all(key, key == 'annotations' || both[0][?key] == both[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key in variables.restartAnnotations || both[0].?annotations[?key] == both[1].?annotations[?key])))
    # Reloader restarts a workload by giving a container a variable.
    - name: keepsContainers
      expression: >-
        [variables.pods.map(pod, pod.?containers.orValue([]))].all(both,
        both[0].map(c, c.name) == both[1].map(c, c.name) &&
        both[0].all(after, both[1].all(before, before.name != after.name ||
        [after, before].all(c, c.all(key, key == 'env' || after[?key] == before[?key])) &&
        [[after, before].map(c, c.?env.orValue([]).filter(v, !v.name.startsWith('STAKATER_') || has(v.valueFrom)))].all(env, env[0] == env[1]))))
    # The request changes nothing of the Pods, or only restarts them.
    - name: keepsTemplate
      expression: >-
        request.operation == 'UPDATE' && variables.workloads[0].spec.?workloadRef == variables.workloads[1].spec.?workloadRef &&
        variables.keepsMetadata && (variables.pods[0] == variables.pods[1] ||
        variables.pods.all(pod, pod.all(key, key == 'containers' || variables.pods[0][?key] == variables.pods[1][?key])) && variables.keepsContainers)
    - name: times
      expression: >-
        request.operation == 'CREATE' ? [timestamp(variables.workloads[0].metadata.creationTimestamp)] :
        variables.workloads[0].metadata.?managedFields.orValue([]).filter(entry, has(entry.time)).map(entry, timestamp(entry.time))
    - name: latestTime
      expression: "size(variables.times) > 0 ? variables.times.max() : timestamp(0)"
    # The API server itself changes a DaemonSet's annotation, after it has dated the request.
    - name: addsOrChangesField
      expression: >-
        size(variables.newImages) > 0 ||
        ['labels', 'annotations'].exists(field, [variables.workloads.map(w, w.metadata[?field].orValue({}))].exists(both,
        both[0].exists(key, key != 'deprecated.daemonset.template.generation' && both[0][?key] != both[1][?key]))) ||
        has(variables.workloads[0].spec.workloadRef) && variables.workloads[0].spec.workloadRef.?name != variables.workloads[1].spec.?workloadRef.?name ||
        ![variables.templates].exists(pair11,
        pair11[0] == pair11[1] || type(pair11[0]) == type(pair11[1]) && (type(pair11[0]) == map || type(pair11[0]) == list) && pair11[0].all(part, (
        type(pair11[0]) == map ? (part in pair11[1] ? [[pair11[0][part], pair11[1][part]]] : []) :
        part in pair11[1] ? [[part, part]] : pair11[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair10, pair10[0] == pair10[1] || type(pair10[0]) == type(pair10[1]) && (type(pair10[0]) == map || type(pair10[0]) == list) && pair10[0].all(part, (
        type(pair10[0]) == map ? (part in pair10[1] ? [[pair10[0][part], pair10[1][part]]] : []) :
        part in pair10[1] ? [[part, part]] : pair10[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair9, pair9[0] == pair9[1] || type(pair9[0]) == type(pair9[1]) && (type(pair9[0]) == map || type(pair9[0]) == list) && pair9[0].all(part, (
        type(pair9[0]) == map ? (part in pair9[1] ? [[pair9[0][part], pair9[1][part]]] : []) :
        part in pair9[1] ? [[part, part]] : pair9[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair8, pair8[0] == pair8[1] || type(pair8[0]) == type(pair8[1]) && (type(pair8[0]) == map || type(pair8[0]) == list) && pair8[0].all(part, (
        type(pair8[0]) == map ? (part in pair8[1] ? [[pair8[0][part], pair8[1][part]]] : []) :
        part in pair8[1] ? [[part, part]] : pair8[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair7, pair7[0] == pair7[1] || type(pair7[0]) == type(pair7[1]) && (type(pair7[0]) == map || type(pair7[0]) == list) && pair7[0].all(part, (
        type(pair7[0]) == map ? (part in pair7[1] ? [[pair7[0][part], pair7[1][part]]] : []) :
        part in pair7[1] ? [[part, part]] : pair7[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair6, pair6[0] == pair6[1] || type(pair6[0]) == type(pair6[1]) && (type(pair6[0]) == map || type(pair6[0]) == list) && pair6[0].all(part, (
        type(pair6[0]) == map ? (part in pair6[1] ? [[pair6[0][part], pair6[1][part]]] : []) :
        part in pair6[1] ? [[part, part]] : pair6[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair5, pair5[0] == pair5[1] || type(pair5[0]) == type(pair5[1]) && (type(pair5[0]) == map || type(pair5[0]) == list) && pair5[0].all(part, (
        type(pair5[0]) == map ? (part in pair5[1] ? [[pair5[0][part], pair5[1][part]]] : []) :
        part in pair5[1] ? [[part, part]] : pair5[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair4, pair4[0] == pair4[1] || type(pair4[0]) == type(pair4[1]) && (type(pair4[0]) == map || type(pair4[0]) == list) && pair4[0].all(part, (
        type(pair4[0]) == map ? (part in pair4[1] ? [[pair4[0][part], pair4[1][part]]] : []) :
        part in pair4[1] ? [[part, part]] : pair4[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair3, pair3[0] == pair3[1] || type(pair3[0]) == type(pair3[1]) && (type(pair3[0]) == map || type(pair3[0]) == list) && pair3[0].all(part, (
        type(pair3[0]) == map ? (part in pair3[1] ? [[pair3[0][part], pair3[1][part]]] : []) :
        part in pair3[1] ? [[part, part]] : pair3[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair2, pair2[0] == pair2[1] || type(pair2[0]) == type(pair2[1]) && (type(pair2[0]) == map || type(pair2[0]) == list) && pair2[0].all(part, (
        type(pair2[0]) == map ? (part in pair2[1] ? [[pair2[0][part], pair2[1][part]]] : []) :
        part in pair2[1] ? [[part, part]] : pair2[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair1, pair1[0] == pair1[1] || type(pair1[0]) == type(pair1[1]) && (type(pair1[0]) == map || type(pair1[0]) == list) && pair1[0].all(part, (
        type(pair1[0]) == map ? (part in pair1[1] ? [[pair1[0][part], pair1[1][part]]] : []) :
        part in pair1[1] ? [[part, part]] : pair1[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair0, pair0[0] == pair0[1] || type(pair0[0]) == type(pair0[1]) && (type(pair0[0]) == map || type(pair0[0]) == list))))))))))))))))))))))))
    # Older versions of Kubernetes keep a Pod's old times when it gets an ephemeral container.
    - name: isDated
      expression: >-
        request.operation == 'CREATE' ||
        request.operation == 'UPDATE' && request.?subResource.orValue('') == '' && size(variables.times) > 0 && variables.addsOrChangesField
    - name: spec
      expression: dyn(params).spec
    - name: status
      expression: dyn(params).?status.orValue({})
    - name: revision
      expression: string(variables.spec.?revision.orValue(''))
    - name: isBeingDeleted
      expression: has(dyn(params).metadata.deletionTimestamp)
    # The controller's verdict is for the present spec.
    - name: isEvaluated
      expression: >-
        variables.status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        variables.status.?revision.orValue('') == variables.revision
    - name: verdict
      expression: >-
        (variables.status.?conditions.orValue([]).filter(c, c.type == 'Opened') + [{'reason': '', 'message': ''}])[0]
    # An override is read from the spec, so that it works without a controller.
    - name: isOpenedByHand
      expression: >-
        variables.spec.?override.?state.orValue('') == 'Opened' && variables.spec.override.?revision.orValue(variables.revision) == variables.revision
    - name: isOpenedByVerdict
      expression: >-
        variables.isEvaluated && variables.status.?state.orValue('') == 'Opened' && variables.verdict.reason != 'Overridden'
    # The closing overrides. Only the controller can tell that one has ended, since a client can claim that it is later.
    - name: closings
      expression: >-
        [variables.spec.?override.orValue({}), variables.spec.?override.?then.orValue({})].filter(override,
        override.?state.orValue('') == 'Closed' && (!has(override.until) || !variables.isEvaluated || variables.verdict.reason == 'Overridden'))
    # The end of each opening, or '' for one without.
    - name: openings
      expression: >-
        variables.isBeingDeleted ? [] :
        (variables.isOpenedByVerdict ? [string(variables.status.?validUntil.orValue(''))] : []) +
        (variables.isOpenedByHand ? [string(variables.spec.override.?until.orValue(''))] : [])
    # No deletion is dated. If that refused them all, nothing could ever be deleted under a time window.
    - name: deletesByTheRules
      expression: >-
        request.operation == 'DELETE' && size(variables.openings) > 0 && variables.isOpenedByVerdict && variables.verdict.reason != 'Rollback' &&
        has(variables.status.validUntil) && variables.latestTime < timestamp(variables.status.validUntil)
    - name: isOpen
      expression: >-
        variables.openings.exists(end, end == '' || (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end))) || variables.deletesByTheRules
    # The end of each exception for this workload.
    - name: exceptions
      expression: >-
        variables.spec.?exceptions.orValue([]).filter(e, e.namespace == request.namespace &&
        (!has(e.name) || e.name == variables.workloads[0].metadata.name)).map(e, string(e.until))
    - name: isExcepted
      expression: >-
        variables.exceptions.exists(end, (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end)))
    # For each guard, the full names of its repository and of its mirrors.
    - name: guards
      expression: >-
        variables.spec.guards.map(guard, {'guard': guard, 'names': dyn(
        (has(guard.repository) ? [guard.repository] + guard.?mirrors.orValue([]) : []).map(name,
        [string(name).find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [string(name).substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]))})
    # The same, with the images of those names, after and before. A copy ends in the repository's path, and is not among them.
    - name: matches
      expression: >-
        variables.guards.map(g, {
        'guard': g.guard,
        'images': dyn(variables.images.map(images, images.filter(image, image.name in g.names))),
        'copies': dyn(size(g.names) == 0 ? [] : [g.names[0].substring(g.names[0].indexOf('/'))].map(path,
        path.lastIndexOf('/') == 0 ? [] : variables.images[0].filter(image, image.name.endsWith(path) && !(image.name in g.names)))[0])})
    - name: covering
      expression: >-
        variables.matches.filter(m, [size(m.copies) > 0 || m.images.exists(images, size(images) > 0)].exists(usesRepository,
        usesRepository || !variables.isPodOrReplicaSet &&
        m.guard.?kind.orValue(request.kind.kind) == request.kind.kind && (
        has(m.guard.name) ? m.guard.name == variables.workloads[0].metadata.name :
        has(m.guard.matchLabels) ? variables.workloads.exists(w, m.guard.matchLabels.all(key, w.metadata.?labels[?key] == m.guard.matchLabels[?key])) :
        !has(m.guard.repository) || usesRepository)))
    - name: repositories
      expression: variables.covering.filter(m, has(m.guard.repository))
    # The guarded images, after and before, each with the revisions that it can be said to run.
    - name: guarded
      expression: >-
        variables.images.map(images, images.map(image, [variables.repositories.filter(m, m.images.exists(list, image in list))].map(matches, {
        'image': dyn(image), 'isGuarded': dyn(size(matches) > 0),
        'revisions': dyn(image.version == '' ? [] : [image.version.substring(1).split('@')].map(parts,
        [image.version.substring(1)] + (size(parts) != 2 ? [] : matches.all(m, m.guard.?anyDigest.orValue(false)) ? parts : [parts[1]]))[0])})[0])
        .filter(g, g.isGuarded))
    - name: copyFaults
      expression: >-
        variables.repositories.filter(m, size(m.copies) > 0).map(m,
        'guards ' + string(m.guard.repository) + ', and ' + string(m.copies[0].written) + ' looks like a copy of it: list its name in the mirrors of the guard')
    # What keeps an open gate from admitting the workload.
    - name: imageFaults
      expression: >-
        variables.repositories.filter(m, variables.revision == '').map(m, 'it has no revision for ' + string(m.guard.repository) + ' to run') +
        variables.guarded[0].filter(g, !(variables.revision in g.revisions)).map(g,
        string(g.image.place) + ' must run that revision, not ' + string(g.image.written) +
        (g.image.version.startsWith(':' + variables.revision + '@') ? ': the digest decides what runs, unless the guard has anyDigest: true' : '')) +
        variables.repositories.map(m, request.operation != 'UPDATE' ? [] : m.images[1].filter(old,
        variables.pods[1].?containers.orValue([]).exists(c, 'container ' + string(c.name) == old.place) && !m.images[0].exists(image, image.place == old.place))
        .map(old, string(old.place) + ' must go on using ' + string(m.guard.repository))).filter(faults, size(faults) > 0).map(faults, string(faults[0])) +
        variables.repositories.filter(m, size(m.images[0]) == 0).map(m, 'a container must use ' + string(m.guard.repository))
    # The same revisions that the controller would roll back to.
    - name: passed
      expression: >-
        variables.isBeingDeleted || size(variables.closings) > 0 ? [] :
        variables.status.?passedRevisions.orValue([]).filter(r, has(r.time) && !r.?allRevisions.orValue(false) && !r.?withdrawnEarlier.orValue(false) &&
        (!has(variables.spec.className) || r.?className.orValue('') == variables.spec.className))
    - name: allowsRollback
      expression: >-
        has(variables.spec.className) ? variables.status.?classAllowsRollback.orValue(false) : has(variables.spec.allowRollback)
    # When the gate first opened for what the workload runs. For a new workload, that is the newest revision. A revision
    # that an override has let in while no controller ran is newer than all.
    - name: runningSince
      expression: >-
        [variables.status.?passedRevisions.orValue([]) + variables.status.?withdrawnRevisions.orValue([])].map(known,
        known.filter(r, has(r.time) && (request.operation != 'UPDATE' || variables.guarded[1].exists(g, r.revision in g.revisions))).map(r, timestamp(r.time)) +
        (request.operation == 'UPDATE' && !known.exists(r, r.revision == variables.revision) && variables.guarded[1].exists(g, variables.revision in g.revisions)
        ? [timestamp('9999-01-01T00:00:00Z')] : []))[0]
    - name: olderRevisions
      expression: >-
        !variables.allowsRollback || size(variables.runningSince) == 0 ? [] :
        [variables.runningSince.max()].map(since, variables.passed.filter(r, timestamp(r.time) < since).map(r, r.revision))[0]
    - name: goesBack
      expression: >-
        size(variables.repositories) > 0 && variables.repositories.all(m, size(m.images[0]) > 0) &&
        variables.guarded[0].all(g, g.revisions.exists(revision, revision in variables.olderRevisions))
    # For a Pod or a ReplicaSet: the images that it starts to run, and may not.
    - name: unpassedImages
      expression: >-
        [variables.passed.map(r, r.revision) + (variables.isOpen ? [variables.revision] : [])].map(allowed,
        variables.guarded[0].filter(g, g.image in variables.newImages && !g.revisions.exists(revision, revision in allowed)))[0]
    - name: isLeftAlone
      expression: >-
        (request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:argo-rollouts:argo-rollouts"] && (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun']))) ||
        size(variables.covering) == 0 || variables.isTidyingUp || variables.isExcepted ||
        (variables.isPodOrReplicaSet ? size(variables.newImages) == 0 : variables.keepsTemplate)
    # A deletion needs an open gate that would admit the workload again.
    - name: isAdmitted
      expression: >-
        variables.isLeftAlone || variables.isDeletedForGood && variables.isOpen || size(variables.copyFaults) == 0 && (
        variables.isPodOrReplicaSet ? size(variables.unpassedImages) == 0 :
        variables.isOpen && size(variables.imageFaults) == 0 ||
        variables.goesBack && (request.operation != 'DELETE' || variables.isOpen))
    - name: forRevision
      expression: "variables.revision == '' ? '' : ' for revision ' + variables.revision"
    - name: whyClosed
      expression: >-
        variables.isBeingDeleted ? 'it is being deleted' :
        variables.isEvaluated && variables.status.?state.orValue('') == 'Closed' ? (
        string(variables.verdict.message)) :
        size(variables.openings) > 0 ? 'its opening ended at ' + string(variables.openings[0]) :
        size(variables.closings) > 0 ? 'closed by hand: ' + string(variables.closings[0].?reason.orValue('no reason given')) :
        'the controller has not evaluated its present spec yet'
    # The ends of the openings and exceptions that the request may have come before, had it been dated.
    - name: unsureEnds
      expression: >-
        variables.isDated || variables.isOpen ? [] :
        ((variables.isEvaluated && !variables.isOpenedByVerdict && variables.status.?state.orValue('') == 'Closed' ? [] : variables.openings) + variables.exceptions)
        .filter(end, request.operation == 'UPDATE' && size(variables.times) == 0 || variables.latestTime < timestamp(end))
    - name: refusal
      expression: >-
        size(variables.copyFaults) > 0 && request.operation != 'DELETE' ? string(variables.copyFaults[0]) :
        variables.isPodOrReplicaSet && size(variables.closings) == 0 && !variables.isBeingDeleted
        ? 'has not passed the revision of ' + string(variables.unpassedImages[0].image.written) :
        size(variables.unsureEnds) > 0 ? 'admits changes until ' + string(variables.unsureEnds[0]) + ', but this request carries no time: ' + (
        request.operation == 'DELETE' ? 'scale the workload to zero and delete it later, or open the gate without --for' :
        size(variables.times) == 0 ? 'the workload has no managedFields, so use kubectl apply --server-side' :
        'it only removes fields, so also add or change one, such as an annotation') :
        !variables.isOpen ? 'is closed' + variables.forRevision + ': ' + variables.whyClosed :
        request.operation != 'DELETE' ? 'is open' + variables.forRevision + ', but ' + string(variables.imageFaults[0]) :
        'is open' + variables.forRevision + ', but would not admit this workload again: ' + string((variables.copyFaults + variables.imageFaults)[0]) +
        '. To delete it anyway, annotate it with gate.sh/delete-for-good=true'
  validations:
    - expression: >-
        variables.isAdmitted || (request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
      reason: Forbidden
      message: a Gate guards this workload, and does not allow the change
      # The API server drops a message that is too long, or has a line break.
      messageExpression: >-
        variables.isAdmitted ? '' : 'gate/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal).replace('\n', ' ')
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
      matchExpressions:
        - {key: gate.sh/guards, operator: In, values: [enforced, strict]}
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [cronjobs, jobs]
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rollouts]
  matchConditions:
    - name: needs-the-full-check
      expression: >-
        has(params.spec.guards) && params.spec.guards.exists(g, (
        (!has(g.kind) || g.kind == request.kind.kind) && (
        has(g.name) ? g.name == (object == null ? oldObject : object).metadata.name :
        has(g.matchLabels) ? [object, oldObject].exists(w, w != null && g.matchLabels.all(key, w.metadata.?labels[?key] == g.matchLabels[?key])) :
        !has(g.repository) || [g.repository.substring(g.repository.lastIndexOf('/') + 1)].exists(ending, has(g.mirrors) && g.mirrors.exists(name, !name.endsWith(ending)) || [
        object == null ? {} : (request.kind.kind == 'CronJob' ? object.spec.jobTemplate : object).spec.?template.?spec.orValue({}),
        oldObject == null ? {} : (request.kind.kind == 'CronJob' ? oldObject.spec.jobTemplate : oldObject).spec.?template.?spec.orValue({}),
        ].exists(pod,
        has(pod.containers) && pod.containers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.initContainers) && pod.initContainers.exists(c, has(c.image) && c.image.indexOf(ending) >= 0) ||
        has(pod.volumes) && pod.volumes.exists(v, has(v.image) && v.image.?reference.orValue('').indexOf(ending) >= 0))))) && !(
        request.operation == 'UPDATE' && params.?status.?state.orValue('') == 'Opened' && params.status.observedGeneration == params.metadata.generation &&
        params.status.?revision == params.spec.?revision &&
        !has(params.status.validUntil) && !has(params.spec.override) && !has(params.metadata.deletionTimestamp) && (
        !has(g.repository) || has(params.spec.revision) && !has(g.mirrors) && request.kind.group == 'apps' && [object.spec.template.spec].all(pod,
        !pod.?volumes.orValue([]).exists(v, has(v.image)) &&
        [pod.containers.map(c, c.image == g.repository + ':' + params.spec.revision, c.name)].all(names, size(names) > 0 &&
        (pod.containers + pod.?initContainers.orValue([]) + oldObject.spec.template.spec.containers).all(c,
        c.name in names || c.image.indexOf(g.repository.substring(g.repository.lastIndexOf('/') + 1)) < 0))))))
  variables:
    # The workload as it would be, and for an update also as it is. A deletion is checked as if it were a creation.
    - name: workloads
      expression: >-
        request.operation == 'UPDATE' ? [dyn(object), dyn(oldObject)] : [request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)]
    - name: templates
      expression: >-
        variables.workloads.map(w, (request.kind.kind == 'Pod' ? w : (request.kind.kind == 'CronJob' ? w.spec.jobTemplate : w).spec.?template.orValue({})))
    - name: pods
      expression: variables.templates.map(template, template.?spec.orValue({}))
    # For each of those, every place that names an image.
    - name: places
      expression: >-
        variables.pods.map(pod,
        (pod.?containers.orValue([]) + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
        .map(c, ['container ' + string(c.name), string(c.?image.orValue(''))]) +
        pod.?volumes.orValue([]).filter(v, has(v.image))
        .map(v, ['volume ' + string(v.name), string(v.image.?reference.orValue(''))]))
    # The same, with each image's full name and its version, such as :v2 or @sha256:...
    - name: images
      expression: >-
        variables.places.map(places, places.map(place, [place[1].find('^([^/@]*/)*[^/:@]*')].map(name, {
        'place': place[0], 'written': place[1], 'version': place[1].substring(size(name)),
        'name': [name.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [name.substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]})[0]))
    - name: isPodOrReplicaSet
      expression: request.kind.kind in ['Pod', 'ReplicaSet', 'ReplicationController']
    # The images that the request starts to run. A ReplicaSet with no replicas runs none.
    - name: newImages
      expression: >-
        request.operation != 'UPDATE' ||
        variables.isPodOrReplicaSet && variables.workloads[1].spec.?replicas.orValue(1) == 0 && variables.workloads[0].spec.?replicas.orValue(1) > 0
        ? variables.images[0]
        : variables.images[0].filter(image, !variables.places[1].exists(place, place[1] == image.written))
    # A deletion that stops nothing: the workload is going anyway, or is a Job that has finished.
    - name: isTidyingUp
      expression: >-
        request.operation == 'DELETE' && (
        has(namespaceObject.metadata.deletionTimestamp) || has(variables.workloads[0].metadata.deletionTimestamp) ||
        request.kind.kind == 'Job' &&
        variables.workloads[0].?status.?conditions.orValue([]).exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True'))
    - name: isDeletedForGood
      expression: >-
        request.operation == 'DELETE' && variables.workloads[0].metadata.?annotations[?'gate.sh/delete-for-good'].orValue('') == 'true'
    - name: restartAnnotations
      expression: "[\"kubectl.kubernetes.io/restartedAt\",\"cattle.io/timestamp\",\"reloader.stakater.com/last-reloaded-from\"]"
    - name: keepsMetadata
      expression: >-
        [variables.templates.map(template, template.?metadata.orValue({}))].all(both, both.all(metadata,
        metadata.all(key, key == 'annotations' || both[0][?key] == both[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key in variables.restartAnnotations || both[0].?annotations[?key] == both[1].?annotations[?key])))
    # Reloader restarts a workload by giving a container a variable.
    - name: keepsContainers
      expression: >-
        [variables.pods.map(pod, pod.?containers.orValue([]))].all(both,
        both[0].map(c, c.name) == both[1].map(c, c.name) &&
        both[0].all(after, both[1].all(before, before.name != after.name ||
        [after, before].all(c, c.all(key, key == 'env' || after[?key] == before[?key])) &&
        [[after, before].map(c, c.?env.orValue([]).filter(v, !v.name.startsWith('STAKATER_') || has(v.valueFrom)))].all(env, env[0] == env[1]))))
    # The request changes nothing of the Pods, or only restarts them.
    - name: keepsTemplate
      expression: >-
        request.operation == 'UPDATE' && variables.workloads[0].spec.?workloadRef == variables.workloads[1].spec.?workloadRef &&
        variables.keepsMetadata && (variables.pods[0] == variables.pods[1] ||
        variables.pods.all(pod, pod.all(key, key == 'containers' || variables.pods[0][?key] == variables.pods[1][?key])) && variables.keepsContainers)
    - name: times
      expression: >-
        request.operation == 'CREATE' ? [timestamp(variables.workloads[0].metadata.creationTimestamp)] :
        variables.workloads[0].metadata.?managedFields.orValue([]).filter(entry, has(entry.time)).map(entry, timestamp(entry.time))
    - name: latestTime
      expression: "size(variables.times) > 0 ? variables.times.max() : timestamp(0)"
    # The API server itself changes a DaemonSet's annotation, after it has dated the request.
    - name: addsOrChangesField
      expression: >-
        size(variables.newImages) > 0 ||
        ['labels', 'annotations'].exists(field, [variables.workloads.map(w, w.metadata[?field].orValue({}))].exists(both,
        both[0].exists(key, key != 'deprecated.daemonset.template.generation' && both[0][?key] != both[1][?key]))) ||
        has(variables.workloads[0].spec.workloadRef) && variables.workloads[0].spec.workloadRef.?name != variables.workloads[1].spec.?workloadRef.?name ||
        ![variables.templates].exists(pair11,
        pair11[0] == pair11[1] || type(pair11[0]) == type(pair11[1]) && (type(pair11[0]) == map || type(pair11[0]) == list) && pair11[0].all(part, (
        type(pair11[0]) == map ? (part in pair11[1] ? [[pair11[0][part], pair11[1][part]]] : []) :
        part in pair11[1] ? [[part, part]] : pair11[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair10, pair10[0] == pair10[1] || type(pair10[0]) == type(pair10[1]) && (type(pair10[0]) == map || type(pair10[0]) == list) && pair10[0].all(part, (
        type(pair10[0]) == map ? (part in pair10[1] ? [[pair10[0][part], pair10[1][part]]] : []) :
        part in pair10[1] ? [[part, part]] : pair10[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair9, pair9[0] == pair9[1] || type(pair9[0]) == type(pair9[1]) && (type(pair9[0]) == map || type(pair9[0]) == list) && pair9[0].all(part, (
        type(pair9[0]) == map ? (part in pair9[1] ? [[pair9[0][part], pair9[1][part]]] : []) :
        part in pair9[1] ? [[part, part]] : pair9[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair8, pair8[0] == pair8[1] || type(pair8[0]) == type(pair8[1]) && (type(pair8[0]) == map || type(pair8[0]) == list) && pair8[0].all(part, (
        type(pair8[0]) == map ? (part in pair8[1] ? [[pair8[0][part], pair8[1][part]]] : []) :
        part in pair8[1] ? [[part, part]] : pair8[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair7, pair7[0] == pair7[1] || type(pair7[0]) == type(pair7[1]) && (type(pair7[0]) == map || type(pair7[0]) == list) && pair7[0].all(part, (
        type(pair7[0]) == map ? (part in pair7[1] ? [[pair7[0][part], pair7[1][part]]] : []) :
        part in pair7[1] ? [[part, part]] : pair7[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair6, pair6[0] == pair6[1] || type(pair6[0]) == type(pair6[1]) && (type(pair6[0]) == map || type(pair6[0]) == list) && pair6[0].all(part, (
        type(pair6[0]) == map ? (part in pair6[1] ? [[pair6[0][part], pair6[1][part]]] : []) :
        part in pair6[1] ? [[part, part]] : pair6[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair5, pair5[0] == pair5[1] || type(pair5[0]) == type(pair5[1]) && (type(pair5[0]) == map || type(pair5[0]) == list) && pair5[0].all(part, (
        type(pair5[0]) == map ? (part in pair5[1] ? [[pair5[0][part], pair5[1][part]]] : []) :
        part in pair5[1] ? [[part, part]] : pair5[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair4, pair4[0] == pair4[1] || type(pair4[0]) == type(pair4[1]) && (type(pair4[0]) == map || type(pair4[0]) == list) && pair4[0].all(part, (
        type(pair4[0]) == map ? (part in pair4[1] ? [[pair4[0][part], pair4[1][part]]] : []) :
        part in pair4[1] ? [[part, part]] : pair4[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair3, pair3[0] == pair3[1] || type(pair3[0]) == type(pair3[1]) && (type(pair3[0]) == map || type(pair3[0]) == list) && pair3[0].all(part, (
        type(pair3[0]) == map ? (part in pair3[1] ? [[pair3[0][part], pair3[1][part]]] : []) :
        part in pair3[1] ? [[part, part]] : pair3[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair2, pair2[0] == pair2[1] || type(pair2[0]) == type(pair2[1]) && (type(pair2[0]) == map || type(pair2[0]) == list) && pair2[0].all(part, (
        type(pair2[0]) == map ? (part in pair2[1] ? [[pair2[0][part], pair2[1][part]]] : []) :
        part in pair2[1] ? [[part, part]] : pair2[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair1, pair1[0] == pair1[1] || type(pair1[0]) == type(pair1[1]) && (type(pair1[0]) == map || type(pair1[0]) == list) && pair1[0].all(part, (
        type(pair1[0]) == map ? (part in pair1[1] ? [[pair1[0][part], pair1[1][part]]] : []) :
        part in pair1[1] ? [[part, part]] : pair1[1].filter(old, type(part) == map && (!has(part.name) || old.?name == part.?name)).map(old, [part, old])
        ).exists(pair0, pair0[0] == pair0[1] || type(pair0[0]) == type(pair0[1]) && (type(pair0[0]) == map || type(pair0[0]) == list))))))))))))))))))))))))
    # Older versions of Kubernetes keep a Pod's old times when it gets an ephemeral container.
    - name: isDated
      expression: >-
        request.operation == 'CREATE' ||
        request.operation == 'UPDATE' && request.?subResource.orValue('') == '' && size(variables.times) > 0 && variables.addsOrChangesField
    - name: spec
      expression: dyn(params).spec
    - name: status
      expression: dyn(params).?status.orValue({})
    - name: revision
      expression: string(variables.spec.?revision.orValue(''))
    - name: isBeingDeleted
      expression: has(dyn(params).metadata.deletionTimestamp)
    # The controller's verdict is for the present spec.
    - name: isEvaluated
      expression: >-
        variables.status.?observedGeneration.orValue(-1) == dyn(params).metadata.generation &&
        variables.status.?revision.orValue('') == variables.revision
    - name: verdict
      expression: >-
        (variables.status.?conditions.orValue([]).filter(c, c.type == 'Opened') + [{'reason': '', 'message': ''}])[0]
    # An override is read from the spec, so that it works without a controller.
    - name: isOpenedByHand
      expression: >-
        variables.spec.?override.?state.orValue('') == 'Opened' && variables.spec.override.?revision.orValue(variables.revision) == variables.revision
    - name: isOpenedByVerdict
      expression: >-
        variables.isEvaluated && variables.status.?state.orValue('') == 'Opened' && variables.verdict.reason != 'Overridden'
    # The closing overrides. Only the controller can tell that one has ended, since a client can claim that it is later.
    - name: closings
      expression: >-
        [variables.spec.?override.orValue({}), variables.spec.?override.?then.orValue({})].filter(override,
        override.?state.orValue('') == 'Closed' && (!has(override.until) || !variables.isEvaluated || variables.verdict.reason == 'Overridden'))
    # The end of each opening, or '' for one without.
    - name: openings
      expression: >-
        variables.isBeingDeleted ? [] :
        (variables.isOpenedByVerdict ? [string(variables.status.?validUntil.orValue(''))] : []) +
        (variables.isOpenedByHand ? [string(variables.spec.override.?until.orValue(''))] : [])
    # No deletion is dated. If that refused them all, nothing could ever be deleted under a time window.
    - name: deletesByTheRules
      expression: >-
        request.operation == 'DELETE' && size(variables.openings) > 0 && variables.isOpenedByVerdict && variables.verdict.reason != 'Rollback' &&
        has(variables.status.validUntil) && variables.latestTime < timestamp(variables.status.validUntil)
    - name: isOpen
      expression: >-
        variables.openings.exists(end, end == '' || (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end))) || variables.deletesByTheRules
    # The end of each exception for this workload.
    - name: exceptions
      expression: >-
        variables.spec.?exceptions.orValue([]).filter(e, e.namespace == request.namespace &&
        (!has(e.name) || e.name == variables.workloads[0].metadata.name)).map(e, string(e.until))
    - name: isExcepted
      expression: >-
        variables.exceptions.exists(end, (variables.isDated && variables.latestTime + duration('1s') <= timestamp(end)))
    # For each guard, the full names of its repository and of its mirrors.
    - name: guards
      expression: >-
        variables.spec.guards.map(guard, {'guard': guard, 'names': dyn(
        (has(guard.repository) ? [guard.repository] + guard.?mirrors.orValue([]) : []).map(name,
        [string(name).find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [string(name).substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]))})
    # The same, with the images of those names, after and before. A copy ends in the repository's path, and is not among them.
    - name: matches
      expression: >-
        variables.guards.map(g, {
        'guard': g.guard,
        'images': dyn(variables.images.map(images, images.filter(image, image.name in g.names))),
        'copies': dyn(size(g.names) == 0 ? [] : [g.names[0].substring(g.names[0].indexOf('/'))].map(path,
        path.lastIndexOf('/') == 0 ? [] : variables.images[0].filter(image, image.name.endsWith(path) && !(image.name in g.names)))[0])})
    - name: covering
      expression: >-
        variables.matches.filter(m, [size(m.copies) > 0 || m.images.exists(images, size(images) > 0)].exists(usesRepository,
        m.guard.?kind.orValue(request.kind.kind) == request.kind.kind && (
        has(m.guard.name) ? m.guard.name == variables.workloads[0].metadata.name :
        has(m.guard.matchLabels) ? variables.workloads.exists(w, m.guard.matchLabels.all(key, w.metadata.?labels[?key] == m.guard.matchLabels[?key])) :
        !has(m.guard.repository) || usesRepository)))
    - name: repositories
      expression: variables.covering.filter(m, has(m.guard.repository))
    # The guarded images, after and before, each with the revisions that it can be said to run.
    - name: guarded
      expression: >-
        variables.images.map(images, images.map(image, [variables.repositories.filter(m, m.images.exists(list, image in list))].map(matches, {
        'image': dyn(image), 'isGuarded': dyn(size(matches) > 0),
        'revisions': dyn(image.version == '' ? [] : [image.version.substring(1).split('@')].map(parts,
        [image.version.substring(1)] + (size(parts) != 2 ? [] : matches.all(m, m.guard.?anyDigest.orValue(false)) ? parts : [parts[1]]))[0])})[0])
        .filter(g, g.isGuarded))
    - name: copyFaults
      expression: >-
        variables.repositories.filter(m, size(m.copies) > 0).map(m,
        'guards ' + string(m.guard.repository) + ', and ' + string(m.copies[0].written) + ' looks like a copy of it: list its name in the mirrors of the guard')
    # What keeps an open gate from admitting the workload.
    - name: imageFaults
      expression: >-
        variables.repositories.filter(m, variables.revision == '').map(m, 'it has no revision for ' + string(m.guard.repository) + ' to run') +
        variables.guarded[0].filter(g, !(variables.revision in g.revisions)).map(g,
        string(g.image.place) + ' must run that revision, not ' + string(g.image.written) +
        (g.image.version.startsWith(':' + variables.revision + '@') ? ': the digest decides what runs, unless the guard has anyDigest: true' : '')) +
        variables.repositories.map(m, request.operation != 'UPDATE' ? [] : m.images[1].filter(old,
        variables.pods[1].?containers.orValue([]).exists(c, 'container ' + string(c.name) == old.place) && !m.images[0].exists(image, image.place == old.place))
        .map(old, string(old.place) + ' must go on using ' + string(m.guard.repository))).filter(faults, size(faults) > 0).map(faults, string(faults[0])) +
        variables.repositories.filter(m, size(m.images[0]) == 0).map(m, 'a container must use ' + string(m.guard.repository))
    # The same revisions that the controller would roll back to.
    - name: passed
      expression: >-
        variables.isBeingDeleted || size(variables.closings) > 0 ? [] :
        variables.status.?passedRevisions.orValue([]).filter(r, has(r.time) && !r.?allRevisions.orValue(false) && !r.?withdrawnEarlier.orValue(false) &&
        (!has(variables.spec.className) || r.?className.orValue('') == variables.spec.className))
    - name: allowsRollback
      expression: >-
        has(variables.spec.className) ? variables.status.?classAllowsRollback.orValue(false) : has(variables.spec.allowRollback)
    # When the gate first opened for what the workload runs. For a new workload, that is the newest revision. A revision
    # that an override has let in while no controller ran is newer than all.
    - name: runningSince
      expression: >-
        [variables.status.?passedRevisions.orValue([]) + variables.status.?withdrawnRevisions.orValue([])].map(known,
        known.filter(r, has(r.time) && (request.operation != 'UPDATE' || variables.guarded[1].exists(g, r.revision in g.revisions))).map(r, timestamp(r.time)) +
        (request.operation == 'UPDATE' && !known.exists(r, r.revision == variables.revision) && variables.guarded[1].exists(g, variables.revision in g.revisions)
        ? [timestamp('9999-01-01T00:00:00Z')] : []))[0]
    - name: olderRevisions
      expression: >-
        !variables.allowsRollback || size(variables.runningSince) == 0 ? [] :
        [variables.runningSince.max()].map(since, variables.passed.filter(r, timestamp(r.time) < since).map(r, r.revision))[0]
    - name: goesBack
      expression: >-
        size(variables.repositories) > 0 && variables.repositories.all(m, size(m.images[0]) > 0) &&
        variables.guarded[0].all(g, g.revisions.exists(revision, revision in variables.olderRevisions))
    # For a Pod or a ReplicaSet: the images that it starts to run, and may not.
    - name: unpassedImages
      expression: >-
        [variables.passed.map(r, r.revision) + (variables.isOpen ? [variables.revision] : [])].map(allowed,
        variables.guarded[0].filter(g, g.image in variables.newImages && !g.revisions.exists(revision, revision in allowed)))[0]
    - name: isLeftAlone
      expression: >-
        (request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:argo-rollouts:argo-rollouts"] && (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun']))) ||
        size(variables.covering) == 0 || variables.isTidyingUp || variables.isExcepted ||
        (variables.isPodOrReplicaSet ? size(variables.newImages) == 0 : variables.keepsTemplate)
    # A deletion needs an open gate that would admit the workload again.
    - name: isAdmitted
      expression: >-
        variables.isLeftAlone || variables.isDeletedForGood && variables.isOpen || size(variables.copyFaults) == 0 && (
        variables.isPodOrReplicaSet ? size(variables.unpassedImages) == 0 :
        variables.isOpen && size(variables.imageFaults) == 0 ||
        variables.goesBack && (request.operation != 'DELETE' || variables.isOpen))
    - name: forRevision
      expression: "variables.revision == '' ? '' : ' for revision ' + variables.revision"
    - name: whyClosed
      expression: >-
        variables.isBeingDeleted ? 'it is being deleted' :
        variables.isEvaluated && variables.status.?state.orValue('') == 'Closed' ? (
        variables.verdict.reason != 'Overridden' ? (has(variables.status.opensAt) ? 'it opens at ' + string(variables.status.opensAt) :
        'for the cause, run kubectl gate explain clustergate/' + string(params.metadata.name)) :
        string(variables.verdict.message)) :
        size(variables.openings) > 0 ? 'its opening ended at ' + string(variables.openings[0]) :
        size(variables.closings) > 0 ? 'closed by hand: ' + string(variables.closings[0].?reason.orValue('no reason given')) :
        'the controller has not evaluated its present spec yet'
    # The ends of the openings and exceptions that the request may have come before, had it been dated.
    - name: unsureEnds
      expression: >-
        variables.isDated || variables.isOpen ? [] :
        ((variables.isEvaluated && !variables.isOpenedByVerdict && variables.status.?state.orValue('') == 'Closed' ? [] : variables.openings) + variables.exceptions)
        .filter(end, request.operation == 'UPDATE' && size(variables.times) == 0 || variables.latestTime < timestamp(end))
    - name: refusal
      expression: >-
        size(variables.copyFaults) > 0 && request.operation != 'DELETE' ? string(variables.copyFaults[0]) :
        variables.isPodOrReplicaSet && size(variables.closings) == 0 && !variables.isBeingDeleted
        ? 'has not passed the revision of ' + string(variables.unpassedImages[0].image.written) :
        size(variables.unsureEnds) > 0 ? 'admits changes until ' + string(variables.unsureEnds[0]) + ', but this request carries no time: ' + (
        request.operation == 'DELETE' ? 'scale the workload to zero and delete it later' :
        size(variables.times) == 0 ? 'the workload has no managedFields, so use kubectl apply --server-side' :
        'it only removes fields, so also add or change one, such as an annotation') :
        !variables.isOpen ? 'is closed' + variables.forRevision + ': ' + variables.whyClosed :
        request.operation != 'DELETE' ? 'is open' + variables.forRevision + ', but ' + string(variables.imageFaults[0]) :
        'is open' + variables.forRevision + ', but would not admit this workload again: ' + string((variables.copyFaults + variables.imageFaults)[0]) +
        '. To delete it anyway, annotate it with gate.sh/delete-for-good=true'
  validations:
    - expression: >-
        variables.isAdmitted || (request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
      reason: Forbidden
      message: a ClusterGate guards this workload, and does not allow the change
      # The API server drops a message that is too long, or has a line break.
      messageExpression: >-
        variables.isAdmitted ? '' : 'clustergate/' + string(params.metadata.name) + ' ' +
        (size(variables.refusal) > 1000 ? variables.refusal.substring(0, 1000) + '...' : variables.refusal).replace('\n', ' ')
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
  matchConditions:
    - name: is-not-a-restore
      expression: >-
        !(request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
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
# A restored gate believes its GateRecords, so writing one takes the same trust as writing a gate's status.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-records
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: records
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gate.sh]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [gaterecords]
  matchConditions:
    - name: is-not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:gate-system:gate-controller'
    - name: is-not-a-restore
      expression: >-
        !(request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
  validations:
    - expression: >-
        !(request.userInfo.username in ["system:serviceaccount:argocd:argocd-application-controller","system:serviceaccount:argocd:argocd-server","system:serviceaccount:kube-system:argocd-manager","system:serviceaccount:flux-system:kustomize-controller","system:serviceaccount:flux-system:helm-controller"])
      reason: Forbidden
      message: an account in policies.deployers may not write or delete a GateRecord, whatever RBAC says
    - expression: >-
        request.operation == 'DELETE' || request.operation == 'UPDATE' && dyn(object).spec == dyn(oldObject).spec &&
        dyn(object).metadata.?labels == dyn(oldObject).metadata.?labels ||
        authorizer.group('gate.sh').resource('gates').subresource('status').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: only the gate controller writes a GateRecord, or whoever else may patch gates/status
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
  matchConditions:
    - name: is-not-a-restore
      expression: >-
        !(request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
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
        !(key in ['revision', 'requestedBy', 'override', 'exceptions']) && variables.gate.spec[?key] != variables.before.spec[?key]))
    - name: labelChanges
      expression: >-
        [variables.gate.metadata, variables.before.metadata].map(metadata, metadata.?labels.orValue({}).filter(key,
        key.startsWith('gate.sh/') && variables.gate.metadata.?labels[?key] != variables.before.metadata.?labels[?key]))
    # Another policy limits the controller to its own finalizer, which keeps a gate until its images are refused.
    - name: finalizersAreFree
      expression: >-
        [[variables.gate, variables.before].map(gate, gate.metadata.?finalizers.orValue([]))].all(both,
        both[0] == both[1] || request.userInfo.username == 'system:serviceaccount:gate-system:gate-controller' ||
        has(variables.before.metadata.deletionTimestamp) && both[0].all(name, name in both[1]) &&
        ('gate.sh/guarded-images' in both[0]) == ('gate.sh/guarded-images' in both[1]))
    - name: namespaceLabels
      expression: "has(variables.gate.metadata.namespace) ? namespaceObject.metadata.?labels.orValue({}) : {}"
    - name: hasAllowedClass
      expression: >-
        has(variables.gate.spec.className) && variables.namespaceLabels[?('class.gate.sh/' + variables.gate.spec.className)].orValue('') == 'allowed'
    # An owner could be deleted, and anyDigest runs any content under a released tag.
    - name: teamMayCreate
      expression: >-
        variables.hasAllowedClass && !has(variables.gate.spec.override) && !has(variables.gate.metadata.ownerReferences) &&
        !variables.gate.spec.?guards.orValue([]).exists(g, g.?anyDigest.orValue(false))
    # A gate that is made anew would be rid of a closing. Only a listed repository is refused once its gate has gone.
    - name: teamMayDelete
      expression: >-
        variables.hasAllowedClass && variables.namespaceLabels[?'gate.sh/guards'].orValue('') == 'strict' &&
        variables.gate.spec.?override.?state.orValue('') != 'Closed' && !variables.gate.spec.?override.?then.hasValue() &&
        variables.gate.spec.?guards.orValue([]).all(g, has(g.repository) && 'gate.sh/guarded-images' in variables.gate.metadata.?finalizers.orValue([]))
    # What takes the verb configure, in words, or ''. An owner counts, since the garbage collector deletes for it.
    - name: configures
      expression: >-
        request.operation == 'CREATE' ? (variables.teamMayCreate ? '' : 'creating it') :
        request.operation == 'DELETE' ? (
        variables.isCollector || variables.teamMayDelete ||
        has(variables.gate.metadata.namespace) && has(namespaceObject.metadata.deletionTimestamp) ? '' : 'deleting it') :
        size(variables.specChanges[0] + variables.specChanges[1]) > 0 ? 'changing spec.' + (variables.specChanges[0] + variables.specChanges[1])[0] :
        size(variables.labelChanges[0] + variables.labelChanges[1]) > 0 ? 'changing the label ' + (variables.labelChanges[0] + variables.labelChanges[1])[0] :
        variables.gate.metadata.?ownerReferences != variables.before.metadata.?ownerReferences && !variables.isCollector ? 'changing its owners' :
        variables.gate.metadata.?generateName != variables.before.metadata.?generateName ? 'changing its generateName' :
        !variables.finalizersAreFree ? 'changing its finalizers' : ''
    - name: overrides
      expression: variables.gate.spec.?override != variables.before.spec.?override
    # What takes the verb override, in words, or ''.
    - name: intervenes
      expression: >-
        variables.overrides ? 'changing its override' :
        variables.gate.spec.?exceptions.orValue([]) != variables.before.spec.?exceptions.orValue([]) ? 'changing its exceptions' : ''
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
    - name: setsRevision
      expression: has(variables.gate.spec.revision) && variables.gate.spec.?revision != variables.before.spec.?revision
    - name: namesTheRequester
      expression: >-
        variables.setsRevision && has(variables.gate.spec.requestedBy) &&
        variables.gate.spec.requestedBy.username == request.userInfo.username && variables.gate.spec.requestedBy.revision == variables.gate.spec.revision
  validations:
    - expression: "!variables.isDeployer || variables.configures == '' && variables.intervenes == ''"
      reason: Forbidden
      message: the gate is locked, and an account in policies.deployers may change only its revision
      messageExpression: >-
        'the gate is locked: ' + (variables.configures == '' ? variables.intervenes : variables.configures) +
        ' is refused to an account in policies.deployers, whatever RBAC says'
    - expression: variables.configures == '' || variables.rights.check('configure').allowed()
      reason: Forbidden
      message: the gate is locked, and this takes the RBAC verb configure
      messageExpression: "'the gate is locked: ' + variables.configures + ' takes the RBAC verb configure on ' + request.resource.resource + '.gate.sh'"
    - expression: variables.intervenes == '' || variables.rights.check('override').allowed()
      reason: Forbidden
      message: the gate is locked, and this takes the RBAC verb override
      messageExpression: >-
        'the gate is locked: ' + variables.intervenes + ' takes the RBAC verb override on ' + request.resource.resource +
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
    - expression: >-
        variables.gate.spec.?exceptions.orValue([]).all(entry, entry.?by == optional.of(variables.caller) ||
        entry in variables.before.spec.?exceptions.orValue([]) && (!variables.locks || !has(entry.by)))
      reason: Forbidden
      message: the gate is locked, and by.username of each new exception must be your own
      messageExpression: "'the gate is locked: by.username of each new exception must be your own, ' + request.userInfo.username + '; kubectl gate fills it in'"
    - expression: >-
        variables.gate.spec.?requestedBy == variables.before.spec.?requestedBy || variables.namesTheRequester ||
        !has(variables.gate.spec.requestedBy) && variables.gate.spec.?revision != variables.before.spec.?revision
      reason: Forbidden
      message: "the gate is locked: spec.requestedBy changes only together with the revision, and must name you and that revision"
      messageExpression: >-
        'the gate is locked: spec.requestedBy changes only together with the revision, and must name you, ' + request.userInfo.username +
        ', and that revision; kubectl gate promote fills it in'
    # It hides the requester's name in messages, and does not pause following.
    - expression: >-
        !variables.namesTheRequester || !variables.gate.spec.requestedBy.?automatic.orValue(false) || variables.rights.subresource('status').check('patch').allowed()
      reason: Forbidden
      message: the gate is locked, and only the controller may set spec.requestedBy.automatic
    # Whoever sets a locked gate up could as well leave its approvals out.
    - expression: >-
        !variables.setsRevision || variables.namesTheRequester || variables.isDeployer || !has(variables.gate.metadata.namespace) ||
        variables.locks && variables.rights.check('configure').allowed() ||
        !authorizer.group('gate.sh').resource('gateapprovals').namespace(variables.gate.metadata.namespace).check('create').allowed()
      reason: Forbidden
      message: "the gate is locked, and you may approve here, so spec.requestedBy must name you: leave the revision out, and set it with kubectl gate promote"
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
# Refuses, in a strict namespace, each image that no locked gate guards. A policy sees one gate at a time, so the
# controller lists the guarded repositories in annotations of the namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-strict-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: strict-images
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        gate.sh/guards: strict
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [cronjobs, jobs]
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rollouts]
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/ephemeralcontainers, replicationcontrollers]
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [replicasets]
      - apiGroups: ["", apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [replicasets/scale, replicationcontrollers/scale]
  matchConditions:
    - name: is-not-from-a-template
      expression: >-
        !(request.resource.resource in ['pods', 'replicasets', 'replicationcontrollers', 'jobs'] && request.userInfo.username in ["system:kube-controller-manager","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:daemon-set-controller","system:serviceaccount:kube-system:deployment-controller","system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:job-controller","system:serviceaccount:kube-system:replicaset-controller","system:serviceaccount:kube-system:replication-controller","system:serviceaccount:kube-system:statefulset-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:argo-rollouts:argo-rollouts"] && (object == null || !dyn(object).metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['Experiment', 'AnalysisRun'])))
  variables:
    # The workload as it would be, and for an update also as it is. A deletion is checked as if it were a creation.
    - name: workloads
      expression: >-
        request.operation == 'UPDATE' ? [dyn(object), dyn(oldObject)] : [request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)]
    - name: templates
      expression: >-
        variables.workloads.map(w, (request.kind.kind == 'Pod' ? w : (request.kind.kind == 'CronJob' ? w.spec.jobTemplate : w).spec.?template.orValue({})))
    - name: pods
      expression: variables.templates.map(template, template.?spec.orValue({}))
    # For each of those, every place that names an image.
    - name: places
      expression: >-
        variables.pods.map(pod,
        (pod.?containers.orValue([]) + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([]))
        .map(c, ['container ' + string(c.name), string(c.?image.orValue(''))]) +
        pod.?volumes.orValue([]).filter(v, has(v.image))
        .map(v, ['volume ' + string(v.name), string(v.image.?reference.orValue(''))]))
    # The same, with each image's full name and its version, such as :v2 or @sha256:...
    - name: images
      expression: >-
        variables.places.map(places, places.map(place, [place[1].find('^([^/@]*/)*[^/:@]*')].map(name, {
        'place': place[0], 'written': place[1], 'version': place[1].substring(size(name)),
        'name': [name.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [name.substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0]})[0]))
    - name: isPodOrReplicaSet
      expression: request.kind.kind in ['Pod', 'ReplicaSet', 'ReplicationController']
    # The images that the request starts to run. A ReplicaSet with no replicas runs none.
    - name: newImages
      expression: >-
        request.operation != 'UPDATE' ||
        variables.isPodOrReplicaSet && variables.workloads[1].spec.?replicas.orValue(1) == 0 && variables.workloads[0].spec.?replicas.orValue(1) > 0
        ? variables.images[0]
        : variables.images[0].filter(image, !variables.places[1].exists(place, place[1] == image.written))
    # A deletion that stops nothing: the workload is going anyway, or is a Job that has finished.
    - name: isTidyingUp
      expression: >-
        request.operation == 'DELETE' && (
        has(namespaceObject.metadata.deletionTimestamp) || has(variables.workloads[0].metadata.deletionTimestamp) ||
        request.kind.kind == 'Job' &&
        variables.workloads[0].?status.?conditions.orValue([]).exists(c, c.type in ['Complete', 'Failed'] && c.status == 'True'))
    - name: isDeletedForGood
      expression: >-
        request.operation == 'DELETE' && variables.workloads[0].metadata.?annotations[?'gate.sh/delete-for-good'].orValue('') == 'true'
    - name: restartAnnotations
      expression: "[\"kubectl.kubernetes.io/restartedAt\",\"cattle.io/timestamp\",\"reloader.stakater.com/last-reloaded-from\"]"
    - name: keepsMetadata
      expression: >-
        [variables.templates.map(template, template.?metadata.orValue({}))].all(both, both.all(metadata,
        metadata.all(key, key == 'annotations' || both[0][?key] == both[1][?key]) &&
        metadata.?annotations.orValue({}).all(key, key in variables.restartAnnotations || both[0].?annotations[?key] == both[1].?annotations[?key])))
    # Reloader restarts a workload by giving a container a variable.
    - name: keepsContainers
      expression: >-
        [variables.pods.map(pod, pod.?containers.orValue([]))].all(both,
        both[0].map(c, c.name) == both[1].map(c, c.name) &&
        both[0].all(after, both[1].all(before, before.name != after.name ||
        [after, before].all(c, c.all(key, key == 'env' || after[?key] == before[?key])) &&
        [[after, before].map(c, c.?env.orValue([]).filter(v, !v.name.startsWith('STAKATER_') || has(v.valueFrom)))].all(env, env[0] == env[1]))))
    # The request changes nothing of the Pods, or only restarts them.
    - name: keepsTemplate
      expression: >-
        request.operation == 'UPDATE' && variables.workloads[0].spec.?workloadRef == variables.workloads[1].spec.?workloadRef &&
        variables.keepsMetadata && (variables.pods[0] == variables.pods[1] ||
        variables.pods.all(pod, pod.all(key, key == 'containers' || variables.pods[0][?key] == variables.pods[1][?key])) && variables.keepsContainers)
    - name: annotations
      expression: namespaceObject.metadata.?annotations.orValue({})
    # Each annotation is a gate's name, a colon, and full names, with spaces between.
    - name: guardedNames
      expression: >-
        variables.annotations.filter(key, key.startsWith('guarded.gate.sh/')).map(key, variables.annotations[key]).join(' ').split(' ')
    - name: unguardedNames
      expression: >-
        variables.annotations[?'gate.sh/unguarded-images'].orValue('').split(',').map(name, name.trim()).filter(name, name != '' && name != '*')
        .map(name, [name.find('^([^/]*[.:A-Z][^/]*|localhost)/').lowerAscii()].map(host, [name.substring(size(host))].map(path, host in ['', 'docker.io/', 'index.docker.io/', 'registry-1.docker.io/', 'registry.hub.docker.com/'] ? (path.contains('/') || path == '*' ? 'docker.io/' : 'docker.io/library/') + path : host + path)[0])[0])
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
        variables.isAdmitted || (request.operation == 'CREATE' && request.userInfo.username in ["system:serviceaccount:velero:velero","system:serviceaccount:velero:velero-server"] && authorizer.group('gate.sh').resource('gates').check('restore').allowed())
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
# Limits the role below to what the controller keeps for strict namespaces.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gate-controller-guarded-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guarded-images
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
      expression: request.userInfo.username == 'system:serviceaccount:gate-system:gate-controller'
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
  name: gate-controller-gate-edits
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: gate-edits
spec:
  policyName: gate-controller-gate-edits
  validationActions: [Deny]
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
  name: gate-controller-strict-guards
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: strict-guards
spec:
  policyName: gate-controller-strict-guards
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
  name: gate-controller-records
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: records
spec:
  policyName: gate-controller-records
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-strict-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: strict-images
spec:
  policyName: gate-controller-strict-images
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gate-controller-guarded-images
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    gate.sh/policy: guarded-images
spec:
  policyName: gate-controller-guarded-images
  validationActions: [Deny]
