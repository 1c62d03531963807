package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/readiness"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// The paths of a gate's own rules, and of a class's.
var specPath, classPath = field.NewPath("spec"), field.NewPath("spec", "rules")

// Compiler compiles specs. The zero value judges ready by the embedded catalogue alone.
type Compiler struct {
	readiness *readiness.Catalogue
}

// LoadCompiler returns a Compiler whose catalogue has the readiness rules of a file too, unless the
// path is empty. An error gives the file, the line and the cause.
func LoadCompiler(path string) (Compiler, error) {
	if path == "" {
		return Compiler{}, nil
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return Compiler{}, err
	}
	catalogue, err := readiness.Embedded().With(file)
	if err != nil {
		return Compiler{}, fmt.Errorf("%s: %w", path, err)
	}
	return Compiler{catalogue}, nil
}

func (c Compiler) catalogue() *readiness.Catalogue {
	if c.readiness == nil {
		return readiness.Embedded()
	}
	return c.readiness
}

// Compile compiles with the zero Compiler.
func Compile(specJSON []byte) *Program { return Compiler{}.Compile(specJSON) }

// Compile compiles the JSON of a spec. An invalid one still gives a Program: its Err names the
// field and the cause, and its verdict says so too. For a spec that names a class, see WithClass.
func (c Compiler) Compile(specJSON []byte) *Program {
	own, err := readHeader(specJSON)
	var spec v1alpha1.GateSpec
	unknown, decodeErr := strictjson.UnmarshalStrict(specJSON, &spec, strictjson.DisallowUnknownFields)
	if decodeErr != nil {
		err = cmp.Or(err, fmt.Errorf("spec: %w", decodeErr))
	}
	if err != nil {
		own.hash = hash(string(specJSON))
		return own.invalid(err)
	}
	written := condition.ReadWritten(specJSON, specPath)
	guards, guardsErr := spec.Guards, checkGuards(spec.Guards)
	spec.Override, spec.Guards, spec.Exceptions, spec.RequestedBy = nil, nil, nil, nil // none is a rule
	fillEmptyValidators(&spec, written, specPath)
	id := identify(&spec, gjson.ParseBytes(specJSON))
	own.setHash(id.hashWith())
	own.rulesHash = hashRules(spec, guards, gjson.ParseBytes(specJSON))
	switch {
	case len(unknown) > 0:
		return own.invalid(unknownField("spec", unknown[0]))
	case guardsErr != nil:
		return own.invalid(guardsErr)
	case spec.ClassName != "":
		return own.awaitClass(&spec)
	}
	work := &compilation{Program: &Program{header: own, rules: &rules{root: specPath}, extras: &extras{}}, Compiler: c, spec: &spec, written: written}
	p := work.run(specJSON)
	if p.err == nil {
		p.rules = work.internRules()
	}
	if len(p.approvals) > 0 {
		p.subject = id.subjects()
	}
	if reflect.ValueOf(*p.extras).IsZero() {
		p.extras = noExtras
	}
	return p
}

// run compiles the rules of a gate or of a class.
func (c *compilation) run(rulesJSON []byte) (p *Program) {
	defer func() {
		if r := recover(); r != nil {
			p = c.invalid(fmt.Errorf("spec: internal error while compiling: %v", r))
		}
	}()
	c.budget.Limit, c.rulesJSON = maxCompileCost, rulesJSON
	if err := unknownInAlias(c.spec, rulesJSON, c.root); err != nil {
		return c.invalid(err)
	}
	if err := c.compile(c.root); err != nil {
		return c.invalid(err)
	}
	return c.Program
}

// fillEmptyValidators reads a "ready:" or a "passed:" with nothing after it as it was meant. It also gives a
// matchCondition its status, which stored hashes include. A default in the CRD would lie in an atomic list, and so
// show as a difference for ever under server-side apply.
func fillEmptyValidators(spec *v1alpha1.GateSpec, written condition.Written, root *field.Path) {
	for i, target := range spec.Targets {
		for j := range target.Validators {
			at := root.Child("targets").Index(i).Child("validators").Index(j)
			if written.Null(at.Child("ready")) {
				target.Validators[j].Ready = &v1alpha1.Ready{}
			}
			if written.Null(at.Child("passed")) {
				target.Validators[j].Passed = &v1alpha1.Passed{}
			}
			if m := target.Validators[j].MatchCondition; m != nil && m.Status == "" && !written.EmptyText(at.Child("matchCondition", "status")) {
				m.Status = "True"
			}
		}
	}
}

// unknownInAlias looks inside matchExpression, whose own decoder lets anything pass.
func unknownInAlias(spec *v1alpha1.GateSpec, specJSON []byte, root *field.Path) error {
	for i, target := range spec.Targets[:min(len(spec.Targets), maxTargets)] {
		if labels := target.Selector.LabelSelector; labels == nil || len(labels.MatchExpression) == 0 {
			continue
		}
		for j, raw := range gjson.GetBytes(specJSON, fmt.Sprintf("targets.%d.selector.labelSelector.matchExpression", i)).Array() {
			if unknown, _ := strictjson.UnmarshalStrict([]byte(raw.Raw), &metav1.LabelSelectorRequirement{}, strictjson.DisallowUnknownFields); len(unknown) > 0 {
				return unknownField(fmt.Sprintf("%s.targets[%d].selector.labelSelector.matchExpression[%d]", root, i, j), unknown[0])
			}
		}
	}
	return nil
}

// unknownField is the error for a field that a newer CRD has let in. Ignoring it could ignore a rule.
func unknownField(parent string, err error) error {
	if named, ok := errors.AsType[strictjson.FieldError](err); ok {
		return fmt.Errorf("%s.%s: is not a field that this version knows: remove it, or upgrade the controller", parent, value.Clip(named.FieldPath(), 200))
	}
	return fmt.Errorf("%s: %w", parent, err)
}
