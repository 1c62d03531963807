package manifest

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Class is a valid GateClass.
type Class struct {
	Document
	Compiled *evaluator.Class
	// Warnings are as a Gate's.
	Warnings []string
}

// Classes admits the GateClasses among documents that have been placed. Its error has every fault found.
func Classes(ctx context.Context, documents []Document, compiler evaluator.Compiler) ([]Class, error) {
	var classes []Class
	var errs []error
	for _, d := range documents {
		if !d.Is(v1alpha1.GateClassKind) {
			continue
		}
		class := Class{Document: Document{d.DeepCopy(), d.Origin}}
		faults, warnings := emptyKeys(class.Object)
		delete(class.Object, "status")
		class.SetGeneration(max(class.GetGeneration(), 1))
		faults = append(faults, checkSchema(ctx, class.Document)...)
		text, err := json.Marshal(class.Object)
		class.Compiled, class.Warnings = compiler.CompileClass(text), warnings
		if len(faults) == 0 {
			faults = []error{errors.Join(err, class.Compiled.Err())}
		}
		for _, fault := range faults {
			if fault != nil {
				errs = append(errs, d.Wrap(fault))
			}
		}
		classes = append(classes, class)
	}
	return classes, errors.Join(errs...)
}

// Join gives a gate its class, which may be nil. A class that is missing or invalid only closes the gate; what is
// wrong with the gate itself is an error.
func (g *Gate) Join(class *evaluator.Class, problem *evaluator.Problem) error {
	g.finish(g.Program.WithClass(class, problem))
	if err := g.Program.Err(); err != nil && class != nil && class.Err() == nil {
		return g.Wrap(err)
	}
	return nil
}

func (g *Gate) finish(program *evaluator.Program) {
	g.Program = program.For(types.NamespacedName{Namespace: g.GetNamespace(), Name: g.GetName()})
	if g.GetLabels()[v1alpha1.LockedLabel] == "true" {
		g.Program = g.Program.Locked()
	}
}
