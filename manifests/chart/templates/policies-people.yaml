{{- if (.Values.policies).install }}
{{- $deployers := toJson (.Values.policies.deployers | default list) }}
# Makes a GateApproval name its true author.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "gate.policyMetadata" (list . "approvals") }}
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
        !{{ include "gate.cel.isRestore" . }}
  variables:
    - name: deployers
      expression: {{ quote $deployers }}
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
{{ include "gate.policyMetadata" (list . "records") }}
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
      expression: request.userInfo.username != '{{ include "gate.username" . }}'
    - name: is-not-a-restore
      expression: >-
        !{{ include "gate.cel.isRestore" . }}
  validations:
    - expression: >-
        !(request.userInfo.username in {{ $deployers }})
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
{{ include "gate.policyMetadata" (list . "locks") }}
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
        !{{ include "gate.cel.isRestore" . }}
  variables:
    - name: deployers
      expression: {{ quote $deployers }}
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
        both[0] == both[1] || request.userInfo.username == '{{ include "gate.username" . }}' ||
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
        '.gate.sh, as in the role {{ include "gate.rolePrefix" . }}-' + (request.resource.resource == 'gates' ? 'overrider' : 'cluster-overrider')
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
{{- range list "approvals" "records" "locks" }}
---
{{ include "gate.policyBinding" (list $ .) }}
{{- end }}
{{- end }}
