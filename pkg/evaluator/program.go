// Package evaluator decides whether a gate's rules are met. It asks no cluster: Compile says what a
// spec needs to read, and Evaluate turns what was read into a verdict. Start at evaluate.go.
//
// Files are grouped by their names: compile for turning a spec into a Program, target for the selected objects,
// rules for the gate's own conditions and outputs, call, revision, follow, updates, and people for approvals, overrides and locks.
package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	maxTargets    = 64
	maxValidators = 16

	defaultDelay  = 10 * time.Second
	defaultPeriod = time.Minute
	minInterval   = time.Second
)

// Pacing is a spec's timing, with its defaults.
type Pacing struct {
	// Path is where the spec has these fields: spec, or spec.rules for a class.
	Path          string
	Count         int32
	Delay, Period time.Duration
	// Soak and Deadline are zero unless the spec has them.
	Soak, Deadline time.Duration
	// Periodic means that a later evaluation may differ although no event has come, as if the rules read the gate's own status.
	Periodic bool
}

// Program is a compiled spec. It never changes, and serves any gate that has that spec, but see For.
type Program struct {
	header
	*rules
	*extras
	size  int
	reads []Read
}

// extras are the parts that most programs lack. A copy of a program takes a copy of them before it changes any.
type extras struct {
	// err closes the gate. Its blocker has the reason, which is InvalidSpec if it is empty, and the culprit as its object.
	err     error
	reason  v1alpha1.BlockerReason
	culprit *v1alpha1.ObjectRef
	// awaiting is the spec of a gate that has yet to be given its class.
	awaiting *v1alpha1.GateSpec
	// params are a gate's with the defaults of its class, as JSON.
	params    string
	subject   hashes
	approvals []approval
	// templated is set until For has rendered the selectors.
	templated *templatedSelectors
	warnings  []string
}

var noExtras = &extras{}

// rules are the part of a program that many can share.
type rules struct {
	pacing Pacing
	// root is the path of the rules.
	root *field.Path
	// rollback is zero unless the spec allows one.
	rollback time.Duration
	// whenFailed means that the read after those of the targets is of the gate which that names.
	whenFailed bool
	follow     *follow
	updates    []update
	queries    []condition.Query
	targets    []target
	anyOne     bool // operator Or
	invert     bool

	clause   condition.Clause
	failWhen condition.List
	calls    []call
	outputs  []output
	windows  []window.Window
	uniques  []uniqueness
	// private means that the gate's own rules read a Secret, so that their messages must show no value.
	private bool
	// namesGate means that they reach the gate as "gate" too.
	namesGate bool
	// readsLabels means that some rule may read the gate's labels or annotations.
	readsLabels bool
}

// noRules are those of a program that is invalid.
var noRules = &rules{}

// header is what is known of a gate even if its rules are invalid.
type header struct {
	// hash is that of the gate's own spec, followed by a dash and that of its class.
	hash string
	// formerHash is empty unless Migrate has something to replace.
	formerHash string
	revision   string
	// requester is empty unless the spec names one for this revision.
	requester string
	// isAutomatic means that the requester is the controller.
	isAutomatic bool
	// rulesHash is like hash, but leaves the revision out and has the guards. It is empty if the gate can have no revision.
	rulesHash string
	// overrides are in their order of precedence.
	overrides []override
	className string
	// class is nil until the program has been given one.
	class             *v1alpha1.AppliedClass
	locked, hasGuards bool
	// guardsImages means that a guard names a repository.
	guardsImages bool
}

func readHeader(specJSON []byte) (own header, err error) {
	own.revision, err = readRevision(specJSON)
	overrides, overrideErr := readOverrides(specJSON, own.revision)
	own.overrides, own.className = overrides, gjson.GetBytes(specJSON, "className").Str
	own.requester = readRequester(specJSON, own.revision)
	own.isAutomatic = own.requester != "" && gjson.GetBytes(specJSON, "requestedBy.automatic").Bool()
	guards := gjson.GetBytes(specJSON, "guards")
	own.hasGuards, own.guardsImages = guards.Get("0").Exists(), guards.Get("#(repository)").Exists()
	return own, cmp.Or(overrideErr, err)
}

func (own header) invalid(err error) *Program { return own.invalidBut(nil, err) }

// Err says why the spec is invalid, if it is.
func (p *Program) Err() error { return p.err }

// Warnings name what is legal in the spec, but almost surely not meant.
func (p *Program) Warnings() []string {
	if p.guardsImages && p.revision == "" && p.follow == nil && p.awaiting == nil {
		return append(slices.Clone(p.warnings), "spec.guards: a repository must run the gate's revision, and spec.revision is not set")
	}
	return slices.Clone(p.warnings)
}

// Pacing is the spec's timing.
func (p *Program) Pacing() Pacing { return p.pacing }

// HasCalls reports whether a verdict can ask for a call.
func (p *Program) HasCalls() bool { return len(p.calls) > 0 }

// HasQueries reports whether an evaluation can ask a query.
func (p *Program) HasQueries() bool { return len(p.queries) > 0 }

// RulesPath is what the paths of the rules start with: spec, or for those of a class spec.rules.
func (p *Program) RulesPath() string { return cmp.Or(p.root, specPath).String() }

// Hash identifies the rules, for status.specHash.
func (p *Program) Hash() string { return p.hash }

// Reads lists what Evaluate needs for a gate in a namespace ("" for a ClusterGate).
func (p *Program) Reads(namespace string) []Read {
	reads := slices.Clone(p.reads)
	for i := range reads {
		if reads[i].Kind == ownKind {
			reads[i].Kind = v1alpha1.KindFor(namespace)
		}
	}
	return reads
}

func (c *compilation) compile(at *field.Path) (err error) {
	p, spec := c.Program, c.spec
	if len(spec.Targets)+len(spec.External)+len(spec.When)+len(spec.Or)+len(spec.AnyOf) == 0 {
		return invalid(at, "a gate needs at least one target, call or condition")
	}
	switch spec.Operation.Operator {
	case "", v1alpha1.And, v1alpha1.Or:
		p.anyOne, p.invert = spec.Operation.Operator == v1alpha1.Or, spec.Operation.Invert
	default:
		return invalid(at.Child("operation", "operator"), "must be And or Or")
	}
	if err := cmp.Or(p.compilePacing(spec, at), p.compileRevision(spec, at)); err != nil {
		return err
	}
	if err := c.checkCELCost(at.Child("targets")); err != nil {
		return err
	}
	if err := c.compileTargets(at.Child("targets")); err != nil {
		return err
	}
	if err := c.compileFollow(at.Child("follow")); err != nil {
		return err
	}
	if err := c.compileCalls(at.Child("external")); err != nil {
		return err
	}
	if err := c.compileOutputs(at.Child("outputs")); err != nil {
		return err
	}
	if err := c.compileUpdates(at.Child("updates")); err != nil {
		return err
	}
	rules := c.compiler(gateScope{c})
	rules.Query, rules.Approval = c.addQuery, c.addApproval
	p.clause, err = rules.Clause(&spec.Conditions, at)
	if err != nil {
		return err
	}
	rules.AnySeries, rules.Approval = true, nil
	p.failWhen, err = rules.List(spec.FailWhen, at.Child("failWhen"))
	err = cmp.Or(err, c.checkRemoteReads(at.Child("targets")))
	c.checkTargets(at.Child("targets"))
	if p.pacing.Deadline > 0 && p.pacing.Deadline <= p.pacing.Soak {
		c.warn("%s: is no longer than consolidation.for, so the gate always fails before it can open", at.Child("deadline"))
	}
	p.size = c.size()
	return err
}

func (p *Program) compilePacing(spec *v1alpha1.GateSpec, at *field.Path) error {
	if spec.Consolidation.Count < 0 {
		return invalid(at.Child("consolidation", "count"), "must not be negative")
	}
	delay, delayErr := duration(spec.Consolidation.Delay, defaultDelay, at.Child("consolidation", "delay"))
	period, periodErr := duration(spec.EvaluationPeriod, defaultPeriod, at.Child("evaluationPeriod"))
	soak, soakErr := duration(spec.Consolidation.For, 0, at.Child("consolidation", "for"))
	deadline, deadlineErr := duration(spec.Deadline, 0, at.Child("deadline"))
	p.pacing = Pacing{Path: at.String(), Count: max(spec.Consolidation.Count, 1), Delay: max(delay, minInterval), Period: max(period, minInterval), Soak: soak, Deadline: deadline}
	return cmp.Or(delayErr, periodErr, soakErr, deadlineErr)
}

func duration(text v1alpha1.Duration, fallback time.Duration, at *field.Path) (time.Duration, error) {
	if text == "" {
		return fallback, nil
	}
	d, err := text.Parse()
	if err != nil {
		return 0, invalid(at, "%q %v", text, err)
	}
	return d, nil
}

func invalid(at *field.Path, format string, args ...any) error {
	return errors.New(at.String() + ": " + fmt.Sprintf(format, args...))
}

func atMost(at *field.Path, n, limit int) error {
	if n > limit {
		return invalid(at, "has %d entries, and the limit is %d", n, limit)
	}
	return nil
}
