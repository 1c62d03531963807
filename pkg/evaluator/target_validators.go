package evaluator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/celrule"
	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/readiness"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// check is one validator's test of one object.
type check interface {
	judge(s *subject) judgement
}

// subject is an object being judged.
type subject struct {
	content readiness.Object
	// env is for conditions. Its data is the content, with the gate if the rules read it.
	env  condition.Env
	gate map[string]any
	// revision is the gate's.
	revision string
}

// judgement is what checks make of an object. It answers each question that a gate can ask, so
// that it stays right when the gate opens or closes.
type judgement struct {
	// soaking is as opening, but Pending for a status that is merely stale.
	opening, soaking, staying truth.Value
	// reason and why are for a blocker.
	reason v1alpha1.BlockerReason
	why    string
	// failure says why the object has failed, if it has.
	failure string
	// otherRevision means that the object does not match the gate's revision.
	otherRevision bool
	// until is when the clock may change it, as far as status.validUntil goes.
	until time.Time
	// passes may yet make it False: see weighPasses.
	passes []passResult
	succession
}

var valid = judged(truth.True, "", "")

func judged(result truth.Value, reason v1alpha1.BlockerReason, why string) judgement {
	return judgement{opening: result, soaking: result, staying: result, reason: reason, why: why}
}

// markStale is for evidence about an older spec of the object, which only an open gate believes.
func (j *judgement) markStale(what string) {
	j.opening, j.soaking = truth.Unknown, j.soaking.And(truth.Pending)
	j.reason, j.why = v1alpha1.BlockerWaiting, what+" "+readiness.Stale
}

// and keeps the explanation of the worse of the two.
func (j judgement) and(other judgement) judgement {
	if other.opening < j.opening || other.opening == j.opening && other.reason.IsError() && !j.reason.IsError() {
		j.reason, j.why = other.reason, other.why
	}
	j.failure, j.passes = cmp.Or(j.failure, other.failure), append(slices.Clip(j.passes), other.passes...)
	j.otherRevision, j.until = j.otherRevision || other.otherRevision, times.Earliest(j.until, other.until)
	j.opening, j.soaking, j.staying = j.opening.And(other.opening), j.soaking.And(other.soaking), j.staying.And(other.staying)
	return j
}

func (c *compilation) compileValidators(target int, at *field.Path) (err error) {
	t, declared := &c.targets[target], &c.spec.Targets[target]
	if err := atMost(at.Child("validators"), len(declared.Validators), maxValidators); err != nil {
		return err
	}
	for i := range declared.Validators {
		v, at := &declared.Validators[i], at.Child("validators").Index(i)
		if err := cmp.Or(checkLiterals(v, at), t.compileQuorum(v, at), c.compileChecks(target, v, at)); err != nil {
			return err
		}
	}
	t.failWhen, err = c.compiler(objectScope{c, target}).List(declared.FailWhen, at.Child("failWhen"))
	if err != nil {
		return err
	}
	read := &c.reads[target]
	if len(t.failWhen) > 0 {
		read.Depth = Content
	}
	if len(declared.Validators) > 0 && v1alpha1.IsGate(read.Kind.GroupKind()) {
		t.gates, read.Depth = true, max(read.Depth, Readiness)
	}
	if len(t.checks) == 0 && t.quorum == (quorum{}) {
		t.quorum.count = 1
	}
	read.AbsenceOpens = (t.quorum.needed(0) == 0) != c.invert
	return nil
}

// checkLiterals looks at the parts of a validator that are not templates.
func checkLiterals(v *v1alpha1.Validator, at *field.Path) error {
	err := condition.CheckLiteral(v.CEL, at.Child("cel"))
	if m := v.MatchCondition; m != nil {
		at := at.Child("matchCondition")
		err = cmp.Or(err, condition.CheckName(m.Type, at.Child("type")), condition.CheckName(string(m.Status), at.Child("status")))
	}
	if p := v.JSONPointer; p != nil {
		at := at.Child("jsonPointer")
		err = cmp.Or(err, condition.CheckName(p.Pointer, at.Child("pointer")), condition.CheckLiteral(string(p.Value), at.Child("value")))
	}
	if v.Passed != nil {
		err = cmp.Or(err, condition.CheckName(v.Passed.ClassName, at.Child("passed", "className")))
	}
	return err
}

func (t *target) compileQuorum(v *v1alpha1.Validator, at *field.Path) error {
	q := &t.quorum
	if v.AtLeast != nil {
		if v.AtLeast.Percent > 100 {
			return invalid(at.Child("atLeast", "percent"), "must not be above 100")
		}
		q.count, q.percent = max(q.count, v.AtLeast.Count), max(q.percent, v.AtLeast.Percent)
	}
	if v.AtMost != nil {
		if v.AtMost.Count < 0 {
			return invalid(at.Child("atMost", "count"), "must not be negative")
		}
		if !q.capped || v.AtMost.Count < q.most {
			q.capped, q.most = true, v.AtMost.Count
		}
	}
	return nil
}

func (c *compilation) compileChecks(target int, v *v1alpha1.Validator, at *field.Path) error {
	t, kind, scope := &c.targets[target], c.reads[target].Kind.GroupKind(), objectScope{c, target}
	manyPods := kind == podKind && c.reads[target].Name == ""
	add := func(check check, depth Depth) {
		c.budget.Bytes += checkBytes
		t.checks, c.reads[target].Depth = append(t.checks, check), max(c.reads[target].Depth, depth)
	}
	if m := v.MatchCondition; m != nil {
		if m.Type == "" {
			return invalid(at.Child("matchCondition", "type"), "is required")
		}
		check := newMatchCondition(m, c.written.Boolean(at.Child("matchCondition", "status")), c.catalogue().For(kind))
		t.allowStale = t.allowStale || m.AllowStale
		t.skipsEvicted = t.skipsEvicted || manyPods && check.asksIfPodIsReady()
		c.budget.Bytes += len(m.Type)
		add(check, Readiness)
	}
	if v.JSONPointer != nil {
		p, err := newPointer(v.JSONPointer, c.written, at.Child("jsonPointer"))
		if err != nil {
			return err
		}
		c.budget.Bytes += pointerBytes * (len(v.JSONPointer.Pointer) + len(v.JSONPointer.Value))
		add(p, p.depth(kind))
	}
	if v.Ready != nil {
		t.skipsEvicted = t.skipsEvicted || manyPods
		add(ready{c.catalogue().For(kind)}, Readiness)
	}
	if v.Passed != nil {
		check, depth, err := c.compilePassed(target, v.Passed, at.Child("passed"))
		if err != nil {
			return err
		}
		t.asksPassed, t.readsRevision = true, t.readsRevision || check.revision == nil
		add(check, depth)
	}
	clause, err := c.compiler(scope).Clause(&v.Conditions, at)
	if err != nil {
		return err
	}
	if !clause.Empty() {
		add(clauseCheck{clause}, Content)
	}
	if v.CEL != "" {
		rule, err := celrule.Validator.Compile(v.CEL, &c.budget)
		if err != nil {
			return invalid(at.Child("cel"), "%v", err)
		}
		t.readsGate, c.readsLabels = t.readsGate || rule.ReadsGate, c.readsLabels || rule.ReadsLabels
		if rule.ReadsStatus {
			t.readsStatus, c.pacing.Periodic = true, true
		}
		check := &celCheck{rule: rule, expression: v.CEL, private: rule.ReadsGate && len(c.spec.External) > 0}
		for _, keys := range rule.GateFields {
			path := fieldpath.Keys(keys...)
			c.checkParam(path)
			if path.Under("spec") {
				check.specPaths = append(check.specPaths, append(fieldpath.Keys("gate"), path...))
			}
			check.readsRevision = check.readsRevision || path.Under("spec", "revision")
		}
		add(check, Content)
	}
	return nil
}

// takesAnyObject reports whether the target's objects need no judging: all are valid.
func (t *target) takesAnyObject() bool { return len(t.checks)+len(t.failWhen) == 0 && !t.gates }

func (e *evaluation) judge(target int, o *object.Object, d *decoded, budget *value.Budget) (j judgement, lasts condition.Span) {
	t, content := &e.targets[target], d.content
	if d.err != nil {
		return judged(truth.Unknown, v1alpha1.BlockerError, "cannot be decoded"), lasts
	}
	s := &subject{content: content, revision: e.revision, env: condition.Env{
		Data: content, Now: e.in.Now, Budget: budget,
		Private:   e.isPrivate(target),
		Duplicate: func(census int, text string) (string, error) { return e.duplicate(census, text, o) },
	}}
	if t.readsGate {
		s.gate, s.env.Data = e.gate(), maps.Clone(content)
		s.env.Data["gate"] = s.gate
	}
	if t.gates && !t.readsOnlyPassed() {
		j = t.judgeGate(s)
	} else {
		j = t.judge(s)
	}
	return j, s.env.Lasts
}

// isPrivate reports whether what is found in a target's objects must stay out of messages.
func (e *evaluation) isPrivate(target int) bool {
	return e.reads[target].secret() || e.in.Selections[target].Anonymous || e.targets[target].readsGate && e.private
}

func (t *target) judge(s *subject) judgement {
	j := valid
	for _, c := range t.checks {
		j = j.and(c.judge(s))
	}
	if failed, outcomes := t.failWhen.Any(&s.env); failed == truth.True {
		j.failure = cmp.Or(j.failure, "matches failWhen: "+outcomes[0].Detail())
	}
	if t.skipsEvicted {
		return s.asPod(j)
	}
	return j
}

type clauseCheck struct{ condition.Clause }

func (g clauseCheck) judge(s *subject) judgement {
	result, blockers := g.Check(&s.env)
	if result == truth.True {
		return valid
	}
	first := condition.Gravest(result, blockers)
	// The target is named beside the message, so the path need not.
	_, first.Path, _ = strings.Cut(first.Path, "].")
	j := judged(result, first.Reason, first.String())
	j.otherRevision = condition.ShowOtherRevision(blockers)
	return j
}

type celCheck struct {
	rule       *celrule.Rule
	expression string
	// private means that it could read a token in the spec.
	private       bool
	readsRevision bool
	// specPaths are the parts of the gate's spec that it needs.
	specPaths []fieldpath.Path
}

func (c *celCheck) judge(s *subject) judgement {
	switch isTrue, err := c.rule.IsTrue(map[string]any{"object": map[string]any(s.content), "gate": s.gate}, s.env.Budget); {
	case err != nil:
		reason := celrule.Reason(err)
		if s.env.Lacks(c.specPaths) {
			reason = v1alpha1.BlockerError
		}
		return judged(truth.Unknown, reason, "cel "+value.Quote(c.expression)+": "+value.Clip(condition.Censor(err, c.private || s.env.Private).Error(), 200))
	case !isTrue:
		j := judged(truth.False, v1alpha1.BlockerCondition, "cel "+value.Quote(c.expression)+" is false")
		j.otherRevision = c.readsRevision
		return j
	}
	return valid
}
