{{/* The CEL that weighs a request against one gate. It builds on _cel-workload.tpl and _cel-clock.tpl. */}}

{{/* What the gate says. */}}
{{- define "gate.cel.gate" -}}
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
    variables.openings.exists(end, end == '' || {{ include "gate.cel.comesBefore" "end" }}) || variables.deletesByTheRules
# The end of each exception for this workload.
- name: exceptions
  expression: >-
    variables.spec.?exceptions.orValue([]).filter(e, e.namespace == request.namespace &&
    (!has(e.name) || e.name == variables.workloads[0].metadata.name)).map(e, string(e.until))
- name: isExcepted
  expression: >-
    variables.exceptions.exists(end, {{ include "gate.cel.comesBefore" "end" }})
{{- end }}

{{/* Which guards cover the workload, and what they make of its images. It takes whether the namespace is strict. */}}
{{- define "gate.cel.coverage" -}}
# For each guard, the full names of its repository and of its mirrors.
- name: guards
  expression: >-
    variables.spec.guards.map(guard, {'guard': guard, 'names': dyn(
    (has(guard.repository) ? [guard.repository] + guard.?mirrors.orValue([]) : []).map(name,
    {{ include "gate.cel.fullName" "string(name)" }}))})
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
    {{- if . }}
    usesRepository || !variables.isPodOrReplicaSet &&
    {{- end }}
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
{{- end }}

{{/* What may run although the gate is not open for it. */}}
{{- define "gate.cel.passed" -}}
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
{{- end }}

{{- define "gate.cel.decision" -}}
- name: isLeftAlone
  expression: >-
    {{ include "gate.cel.isFromTemplate" . }} ||
    size(variables.covering) == 0 || variables.isTidyingUp || variables.isExcepted ||
    (variables.isPodOrReplicaSet ? size(variables.newImages) == 0 : variables.keepsTemplate)
# A deletion needs an open gate that would admit the workload again.
- name: isAdmitted
  expression: >-
    variables.isLeftAlone || variables.isDeletedForGood && variables.isOpen || size(variables.copyFaults) == 0 && (
    variables.isPodOrReplicaSet ? size(variables.unpassedImages) == 0 :
    variables.isOpen && size(variables.imageFaults) == 0 ||
    variables.goesBack && (request.operation != 'DELETE' || variables.isOpen))
{{- end }}

{{/* Why a request is refused. It takes the gate's kind. */}}
{{- define "gate.cel.refusal" -}}
- name: forRevision
  expression: "variables.revision == '' ? '' : ' for revision ' + variables.revision"
- name: whyClosed
  expression: >-
    variables.isBeingDeleted ? 'it is being deleted' :
    variables.isEvaluated && variables.status.?state.orValue('') == 'Closed' ? (
    {{- if eq . "ClusterGate" }}
    {{- /* Only an override's message is passed on: any other may quote objects that the user may not read. */}}
    variables.verdict.reason != 'Overridden' ? (has(variables.status.opensAt) ? 'it opens at ' + string(variables.status.opensAt) :
    'for the cause, run kubectl gate explain clustergate/' + string(params.metadata.name)) :
    {{- end }}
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
    request.operation == 'DELETE' ? 'scale the workload to zero and delete it later{{ if eq . "Gate" }}, or open the gate without --for{{ end }}' :
    size(variables.times) == 0 ? 'the workload has no managedFields, so use kubectl apply --server-side' :
    'it only removes fields, so also add or change one, such as an annotation') :
    !variables.isOpen ? 'is closed' + variables.forRevision + ': ' + variables.whyClosed :
    request.operation != 'DELETE' ? 'is open' + variables.forRevision + ', but ' + string(variables.imageFaults[0]) :
    'is open' + variables.forRevision + ', but would not admit this workload again: ' + string((variables.copyFaults + variables.imageFaults)[0]) +
    '. To delete it anyway, annotate it with gate.sh/delete-for-good=true'
{{- end }}
