package evaluator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Class is a compiled GateClass. It never changes, and all of its gates share it.
type Class struct {
	applied    v1alpha1.AppliedClass
	hash       hashes
	parameters []parameter
	program    *Program
	// needsRevision is the path of a rule that is invalid for a gate without one.
	needsRevision *field.Path
	readsRevision bool
}

// Err says why the class is invalid, if it is.
func (c *Class) Err() error { return c.program.err }

// Warnings are as a Program's.
func (c *Class) Warnings() []string { return c.program.Warnings() }

// CompileClass compiles the JSON of a whole GateClass. An invalid one still gives a Class.
func (c Compiler) CompileClass(classJSON []byte) *Class {
	metadata, specJSON := gjson.GetBytes(classJSON, "metadata"), gjson.GetBytes(classJSON, "spec")
	class := &Class{applied: v1alpha1.AppliedClass{Name: strings.Clone(metadata.Get("name").Str), Generation: metadata.Get("generation").Int()}}
	invalid := func(err error) *Class {
		sum := hash(specJSON.Raw)
		class.hash, class.program = hashes{sum, sum}, header{}.invalid(err)
		return class
	}
	var declared v1alpha1.GateClassSpec
	switch unknown, err := strictjson.UnmarshalStrict([]byte(specJSON.Raw), &declared, strictjson.DisallowUnknownFields); {
	case err != nil:
		return invalid(fmt.Errorf("spec: %w", err))
	case len(unknown) > 0:
		return invalid(unknownField("spec", unknown[0]))
	}
	var err error
	class.parameters, err = compileParameters(declared.Parameters, specJSON.Get("parameters"))
	if err != nil {
		return invalid(err)
	}
	var spec v1alpha1.GateSpec
	rulesJSON := []byte(specJSON.Get("rules").Raw)
	_ = json.Unmarshal(rulesJSON, &spec) // a spec has all the fields of Rules
	work := &compilation{Program: &Program{rules: &rules{root: classPath}, extras: &extras{}}, Compiler: c, spec: &spec, written: condition.ReadWritten(rulesJSON, classPath), ofClass: class, params: map[string]any{}}
	fillEmptyValidators(&spec, work.written, classPath)
	defaults := map[string]json.RawMessage{}
	for _, p := range class.parameters {
		work.params[p.name], defaults[p.name] = true, p.fallback
	}
	class.hash, class.program = identify(&spec, specJSON.Get("rules")).hashWith(defaults), work.run(rulesJSON)
	return class
}

// ClassName is the spec's.
func (p *Program) ClassName() string { return p.className }

// LacksClass reports whether the spec is valid in itself, and waits for WithClass.
func (p *Program) LacksClass() bool { return p.awaiting != nil }

// awaitClass returns the program of a gate whose class does not exist.
func (own header) awaitClass(spec *v1alpha1.GateSpec) *Program {
	if name := ownRule(spec); name != "" {
		return own.invalid(invalid(specPath.Child(name), "does not go with className: a gate has a class or rules of its own, never both"))
	}
	p := own.withoutClass(v1alpha1.BlockerClassNotFound, errors.New("spec.className: GateClass "+own.className+" does not exist"))
	p.awaiting = spec
	return p
}

// withoutClass returns the program of a gate whose class cannot be used.
func (own header) withoutClass(reason v1alpha1.BlockerReason, err error) *Program {
	p := own.invalid(err)
	p.reason, p.culprit = reason, clusterObject(v1alpha1.GateClassKind, own.className)
	return p
}

// ownRule names a field that only a class may have, unless all such are as the CRD defaults them.
func ownRule(spec *v1alpha1.GateSpec) (name string) {
	rest := *spec
	rest.ClassName, rest.Revision, rest.Params = "", "", nil
	if o := rest.Operation; !o.Invert && o.Operator != v1alpha1.Or {
		rest.Operation = v1alpha1.Operation{}
	}
	if rest.Consolidation == (v1alpha1.Consolidation{Count: 1, Delay: "10s"}) {
		rest.Consolidation = v1alpha1.Consolidation{}
	}
	if rest.EvaluationPeriod == "1m" {
		rest.EvaluationPeriod = ""
	}
	text, _ := json.Marshal(rest) // it was decoded from JSON
	return gjson.GetBytes(text, "@keys.0").Str
}

// WithClass returns the program of a gate that LacksClass, and any other as it is. Call it before For. The class
// is nil if it does not exist, or if there is a problem in reading it.
func (p *Program) WithClass(class *Class, problem *Problem) *Program {
	switch {
	case p.awaiting == nil, class == nil && problem == nil:
		return p
	case class == nil:
		if problem.Hold != NotHeld {
			problem = &Problem{Hold: Failing, Message: problem.Message} // the gate has waited for its class as long as it may
		}
		return p.withoutClass(problem.blockerReason(), errors.New("spec.className: "+problem.Message))
	}
	own := p.header
	own.class, own.rulesHash = &class.applied, p.rulesHash+"-"+class.hash.present
	own.setHash(hashes{p.hash + "-" + class.hash.present, p.hash + "-" + class.hash.former})
	if err := class.Err(); err != nil {
		return own.withoutClass(v1alpha1.BlockerInvalidSpec, fmt.Errorf("GateClass %s is invalid: %w", own.className, err))
	}
	params, err := class.fill(p.awaiting.Params)
	if class.needsRevision != nil && own.revision == "" {
		err = cmp.Or(err, fmt.Errorf("spec.revision: is required by %s of GateClass %s", class.needsRevision, own.className))
	}
	if err != nil {
		return own.invalidBut(class.program.approvals, err)
	}

	joined := *class.program
	joined.header, joined.extras = own, new(*joined.extras)
	joined.params = params
	joined.size += joined.revisionBytes() + len(params)
	if class.readsRevision && own.revision == "" {
		joined.warnings = append(slices.Clip(joined.warnings), revisionUnset)
	}
	if joined.templated != nil {
		joined.templated = new(*joined.templated)
		joined.templated.params = decodeParams(params)
	}
	if len(joined.approvals) > 0 {
		// Without the CRD's defaults, which are no part of what is approved.
		filled := &v1alpha1.GateSpec{ClassName: own.className, Revision: p.awaiting.Revision}
		if params != "" {
			filled.Params = &runtime.RawExtension{Raw: []byte(params)}
		}
		joined.subject = identify(filled, gjson.Result{}).subjects()
	}
	return &joined
}
