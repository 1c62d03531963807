package evaluator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// follow is a compiled Follow. It follows a gate unless it has a repository or a field.
type follow struct {
	target            int
	repository, field *condition.Text
	// classNames are those that the target's passed validators ask for.
	classNames []string
}

func (f *follow) isOfAGate() bool { return f.repository == nil && f.field == nil }

// Followed is what a gate with follow has found.
type Followed struct {
	Target string
	// IsOfAGate means that the gate finishes its revision before it takes the next.
	IsOfAGate bool
	// IsKnown is false while the target, or who has set the revision, cannot be told.
	IsKnown bool
	// Next is the revision to take, or "".
	Next string
}

// Follows reports whether the controller sets the gate's revision.
func (p *Program) Follows() bool { return p.follow != nil }

// lacksRevision reports whether rules that read the revision would never find one.
func (c *compilation) lacksRevision() bool { return c.revision == "" && c.spec.Follow == nil }

func (c *compilation) compileFollow(at *field.Path) (err error) {
	declared := c.spec.Follow
	if declared == nil {
		return nil
	}
	f := &follow{target: c.targetIndex(declared.Target)}
	if f.target < 0 {
		return invalid(at.Child("target"), "there is no target %s", value.Quote(declared.Target))
	}
	t, read := &c.targets[f.target], &c.reads[f.target]
	switch {
	case read.Name == "":
		return invalid(at.Child("target"), "%s must select one object by name", t.name)
	case c.templated.readsRevision(f.target):
		return invalid(at.Child("target"), "the selector of %s must not read the revision", t.name)
	case read.secret():
		return invalid(at.Child("target"), "%s selects a Secret, and a revision is no secret", t.name)
	case declared.Repository != "" && declared.Field != "":
		return invalid(at, "repository and field exclude each other")
	case declared.Repository != "":
		f.repository, err = c.compileFixed(declared.Repository, at.Child("repository"), checkRepository)
	case declared.Field != "":
		f.field, err = c.compileFixed(declared.Field, at.Child("field"), checkField)
	case !t.readsRevision:
		return invalid(at.Child("target"), "%s needs the validator passed: {}, or else follow needs a repository or a field", t.name)
	}
	for _, check := range t.checks {
		if p, ok := check.(*passed); ok && p.revision == nil && p.className != "" {
			f.classNames = append(f.classNames, p.className)
		}
	}
	if !f.isOfAGate() {
		t.isFollowed, read.Depth = true, Content
	}
	c.follow = f
	return err
}

// judgeFollowed returns nil if the gate's rules are to run. They say nothing of a revision that the followed object is not at.
func (e *evaluation) judgeFollowed() *finding {
	f, v := e.follow, &e.verdict
	if f == nil {
		v.Status.Follow = nil
		return nil
	}
	latest, next, obstacle := e.readFollowed()
	v.Followed = &Followed{Target: e.targets[f.target].name, IsOfAGate: f.isOfAGate(), IsKnown: e.in.Selections[f.target].Problem == nil}
	e.judgePause(latest)
	if v.Followed.IsKnown && !v.Status.Follow.Paused && next != e.revision {
		v.Followed.Next = next
	}
	switch {
	case e.revision == "":
		v.Pacing.Deadline = 0
		if lost := v.Status.Follow.Revision; lost != "" {
			return e.takeBack(lost)
		}
		if obstacle == nil || obstacle.result == truth.False {
			return new(blocked(truth.Unknown, e.followedBlocker(v1alpha1.BlockerWaiting, "there is no revision to follow yet", obstacle)))
		}
		return obstacle
	case f.isOfAGate():
		return nil
	case !v.Followed.IsKnown:
		e.required = e.required.and(*obstacle)
		return nil
	case obstacle == nil && latest == e.revision:
		return nil
	}
	v.Revisions.Other = true
	return cmp.Or(obstacle, new(blocked(truth.False, e.followedBlocker(v1alpha1.BlockerCondition, fmt.Sprintf("is at revision %s, not at %s", latest, e.revision), nil))))
}

// takeBack is for a gate whose spec has lost its revision, as by kubectl replace or a rebuild from Git.
func (e *evaluation) takeBack(revision string) *finding {
	v := &e.verdict
	v.Followed.Next = revision
	// Or its requester could have the controller take their place, and then approve it.
	if v.Status.Follow.Paused && v1alpha1.IndexOfRevision(e.in.Previous.PassedRevisions, revision) < 0 {
		v.Followed.Next = ""
	}
	return new(blocked(truth.Unknown, blockerAt("spec.revision", v1alpha1.BlockerWaiting, "the revision is not set, and was "+revision)))
}

// readFollowed gives the newest revision that there is, and the one that the gate may take. If there is none, it says why.
func (e *evaluation) readFollowed() (latest, next string, obstacle *finding) {
	f, selection := e.follow, e.in.Selections[e.follow.target]
	if selection.Problem != nil {
		unknown := e.noteProblem(selection.Problem)
		return "", "", new(blocked(resultOf(unknown), e.followedBlocker(unknown.Reason, unknown.Why, nil)))
	}
	objects := e.withoutSelf(e.reads[f.target], selection.Objects)
	if len(objects) == 0 {
		return "", "", new(blocked(truth.False, e.followedBlocker(v1alpha1.BlockerMissing, "it does not exist", nil)))
	}
	if f.isOfAGate() {
		latest, next = e.followGate(objects[0])
		return latest, next, nil
	}
	latest, err := e.followValue(objects[0])
	switch {
	case err != nil:
		return "", "", new(blocked(truth.Unknown, e.followedBlocker(v1alpha1.BlockerError, "cannot be followed: "+err.Error(), nil)))
	case latest == "":
		return "", "", new(blocked(truth.False, e.followedBlocker(v1alpha1.BlockerWaiting, "the followed field is not set", nil)))
	}
	return latest, latest, nil
}

// followedBlocker is about the followed target. A cause adds its message.
func (e *evaluation) followedBlocker(reason v1alpha1.BlockerReason, message string, cause *finding) blocker {
	if cause != nil {
		message += ": " + cause.blockers[0].Message
	}
	return e.targetBlocker(e.follow.target, objectCause{reason: reason, why: message}, "")
}

// judgePause decides once for each revision whether someone else has set it.
func (e *evaluation) judgePause(latest string) {
	v, before := &e.verdict, &e.in.Previous
	last := *cmp.Or(before.Follow, &v1alpha1.FollowStatus{})
	if !v.Followed.IsKnown {
		latest = last.Latest
	}
	next := v1alpha1.FollowStatus{Latest: latest, Revision: e.revision}
	isNewlyFollowing := before.Follow == nil && before.State != "" && before.Revision == e.revision && !IsErrorReason(before.OpenedCondition().Reason)
	// A gate that has been following and is set to a revision that it has passed is rolled back, whatever is the newest.
	goesBack := last.Revision != "" && !last.Paused && v1alpha1.IndexOfRevision(before.PassedRevisions, e.revision) >= 0
	isLatest := v.Followed.IsKnown && e.revision == latest
	switch past := e.in.Records.Past; {
	case e.revision == "":
		next.Paused = last.Paused || past != nil && !past.IsAutomatic
		if next.Paused || e.follow.isOfAGate() {
			next.Revision = cmp.Or(before.Revision, last.Revision)
		}
	case isNewlyFollowing, isLatest && !e.follow.isOfAGate(), last.Paused && e.isResumed():
	case last.Revision == e.revision:
		next.Paused = last.Paused
	case e.isResumed():
	case e.isAutomatic && (!isLatest || before.WhenFailed != nil && before.WhenFailed.Previous == e.revision):
		next.Paused = last.Paused
	case !v.Followed.IsKnown:
		next = last
	default:
		next.Paused = !isLatest || goesBack && !e.isAutomatic
	}
	v.Status.Follow = &next
}

func (e *evaluation) isResumed() (isResumed bool) {
	e.in.Gate.Peek(func(text string) {
		metadata := gjson.Get(text, "metadata")
		isResumed = metadata.Get("annotations."+gjson.Escape(v1alpha1.ResumeAnnotation)).Str == v1alpha1.ResumeValue(metadata.Get("uid").Str, metadata.Get("generation").Int())
	})
	return isResumed
}

// accepts reports whether the target's passed validators would take an entry of a gate with this status.
func (f *follow) accepts(entry v1alpha1.PassedRevision, upstream *v1alpha1.GateStatus) bool {
	isCurrent := upstream.Revision == entry.Revision
	return !entry.Overridden && (!entry.RulesChanged || !isCurrent) && (!entry.WithdrawnEarlier || isCurrent && upstream.State == v1alpha1.Opened) &&
		v1alpha1.Revision(entry.Revision).Valid() && !slices.ContainsFunc(f.classNames, func(name string) bool { return name != entry.ClassName })
}
