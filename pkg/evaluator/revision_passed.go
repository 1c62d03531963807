package evaluator

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// passed looks for a revision in a selected gate's status.passedRevisions.
type passed struct {
	// revision is nil for the gate's own.
	revision  *condition.Text
	className string
}

func (c *compilation) compilePassed(target int, s *v1alpha1.Passed, at *field.Path) (*passed, Depth, error) {
	switch {
	case !v1alpha1.IsGate(c.reads[target].Kind.GroupKind()):
		return nil, 0, invalid(at, "goes only with a selector of Gates or ClusterGates")
	case s.Revision != "":
	case c.ofClass == nil && c.lacksRevision():
		return nil, 0, invalid(at, "needs a revision: give it one, or set spec.revision or spec.follow")
	case c.ofClass != nil && c.lacksRevision():
		c.ofClass.needsRevision = at
		fallthrough
	default:
		return &passed{className: s.ClassName}, Readiness, nil
	}
	at = at.Child("revision")
	revision, err := c.compiler(objectScope{c, target}).Text(s.Revision, at)
	if err != nil {
		return nil, 0, err
	}
	if text, literal := revision.Literal(); literal && !v1alpha1.Revision(text).Valid() {
		return nil, 0, invalid(at, "%s is not a revision", value.Quote(text))
	}
	depth := Readiness
	if slices.ContainsFunc(revision.Refs(), func(ref template.Ref) bool { return !ref.Path.Under("gate") }) {
		depth = Content // the template reads the selected gate
	}
	return &passed{revision, s.ClassName}, depth, nil
}

func (p *passed) judge(s *subject) judgement {
	wanted, private := s.revision, false
	if p.revision != nil {
		out, err := p.revision.Run(&s.env)
		if err != nil {
			return judged(condition.Failure(err), condition.Reason(err), "passed.revision: "+err.Error())
		}
		wanted, private = out.Text, p.revision.Private || len(p.revision.Refs()) > 0 && s.env.Private
	}
	revision := "revision " + value.Quote(wanted)
	if private {
		revision = "the revision"
	}
	if !v1alpha1.Revision(wanted).Valid() {
		return judged(truth.Unknown, v1alpha1.BlockerError, "passed.revision: "+revision+" is empty or not legal")
	}
	j := judged(truth.False, v1alpha1.BlockerNotPassed, "has not passed "+revision)
	// found leaves it to the gate at hand whether that counts.
	found := func(state passState, why string) judgement {
		gate := unstructured.Unstructured{Object: s.content}
		originalUID, _, _ := unstructured.NestedString(s.content, "status", "originalUID")
		j := valid
		j.passes = []passResult{{hash(gate.GetNamespace(), gate.GetName(), cmp.Or(originalUID, string(gate.GetUID())), wanted, p.className), state, why}}
		return j
	}
	decided, _, _ := unstructured.NestedString(s.content, "status", "revision")
	switch entry, listed := entryOf(s, "passedRevisions", wanted); {
	case entry == nil:
		if withdrawal, _ := entryOf(s, "withdrawnRevisions", wanted); withdrawal != nil {
			j.passes = []passResult{{state: passWithdrawn, why: j.why}}
		} else if listed > 0 && !hasFailedFor(s, wanted) {
			return found(passUnlisted, j.why)
		}
	case entry["overridden"] != true && (p.className == "" || entry["className"] == p.className):
		if entry["rulesChanged"] == true && decided == wanted {
			return found(passOutdated, "has passed "+revision+", but its rules have changed, and it has not opened by them")
		}
		// A gate with several earlier ones can be open for a revision that one of them has withdrawn.
		if state, _, _ := unstructured.NestedString(s.content, "status", "state"); entry["withdrawnEarlier"] == true && (decided != wanted || state != string(v1alpha1.Opened)) {
			return found(passWithdrawnEarlier, "has passed "+revision+", but an earlier gate has withdrawn it")
		}
		return found(passListed, "")
	case s.env.Private:
	case entry["overridden"] == true:
		j.why += ", but was opened for it by hand"
	default:
		j.why += " under the class " + value.Quote(p.className)
	}
	if hasFailedFor(s, wanted) {
		j.failure = "has failed for " + revision
	}
	return j
}

// entryOf looks in one of the lists of revisions, and gives its length too.
func entryOf(s *subject, name, revision string) (_ map[string]any, listed int) {
	found, _, _ := unstructured.NestedFieldNoCopy(s.content, "status", name)
	list, _ := found.([]any)
	for _, item := range list {
		if entry, _ := item.(map[string]any); entry["revision"] == revision {
			return entry, len(list)
		}
	}
	return nil, len(list)
}

// hasFailedFor leaves out an invalid gate, which is Stalled without having failed.
func hasFailedFor(s *subject, revision string) bool {
	decided, _, _ := unstructured.NestedString(s.content, "status", "revision")
	stalled := s.content.Condition(v1alpha1.ConditionStalled)
	return decided == revision && s.content.ObservesItsGeneration() && stalled.Status == "True" && stalled.Reason != v1alpha1.ReasonInvalidSpec
}

// readsOnlyPassed reports whether nothing is asked of the target's gates but their lists, which hold whatever
// those gates' present state.
func (t *target) readsOnlyPassed() bool {
	other := func(c check) bool { _, is := c.(*passed); return !is }
	return len(t.checks) > 0 && !slices.ContainsFunc(t.checks, other) && len(t.failWhen) == 0 && !t.exposed
}
