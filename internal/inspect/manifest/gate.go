package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Gate is a valid Gate or ClusterGate, with the schema's defaults. One that names a class has yet to Join it.
type Gate struct {
	Document
	Program *evaluator.Program
	// Previous is the status that the document came with, which is no longer part of it.
	Previous v1alpha1.GateStatus
	// Warnings are about how the document is written, which its program cannot tell.
	Warnings []string
	// UID is the document's, or the live gate's, or empty.
	UID string
	// Approvals, Records, Locks and Guards are for the evaluator's input. They are empty until they have been read.
	Approvals evaluator.Approvals
	Records   evaluator.Records
	Locks     evaluator.Policy
	Guards    evaluator.Guards
}

// Gates admits the gates among documents that have been placed. Its error has every fault found.
func Gates(ctx context.Context, documents []Document, compiler evaluator.Compiler) ([]Gate, error) {
	var gates []Gate
	var errs []error
	for _, d := range documents {
		if !d.IsGate() {
			continue
		}
		gate, faults := admit(ctx, Document{d.DeepCopy(), d.Origin}, compiler)
		for _, fault := range faults {
			errs = append(errs, d.Wrap(fault))
		}
		if len(faults) == 0 {
			gates = append(gates, gate)
		}
	}
	return gates, errors.Join(errs...)
}

func admit(ctx context.Context, d Document, compiler evaluator.Compiler) (Gate, []error) {
	gate := Gate{Document: d, UID: string(d.GetUID())}
	schema := builtInSchemas[d.GetKind()]()
	errs, warnings := emptyKeys(d.Object)
	gate.Warnings = warnings
	errs = append(errs, schema.normalize(d.Object)...)

	// The API server does not validate the status of a new object, since it drops it.
	status, err := json.Marshal(d.Object["status"])
	if err == nil {
		err = json.Unmarshal(status, &gate.Previous)
	}
	if err != nil {
		errs = append(errs, fmt.Errorf("status: %w", err))
	}
	delete(d.Object, "status")
	d.SetGeneration(max(d.GetGeneration(), 1))
	spec, err := json.Marshal(d.Object["spec"])
	if err != nil {
		return gate, append(errs, err)
	}
	gate.finish(compiler.Compile(spec))
	for _, fault := range schema.validate(ctx, d.Unstructured) {
		errs = append(errs, inWords(fault, gate.Program.Err()))
	}
	if len(errs) == 0 && gate.Program.Err() != nil && !gate.Program.LacksClass() {
		errs = append(errs, gate.Program.Err())
	}
	return gate, errs
}

// inWords prefers what the compiler says of a field to the schema's regular expression, and to its word on
// a revision that is a number.
func inWords(fault *field.Error, compiling error) error {
	isNumber := fault.Type == field.ErrorTypeTypeInvalid && strings.HasSuffix(fault.Field, ".revision")
	switch {
	case compiling != nil && (isNumber || strings.Contains(fault.Detail, "should match '")) && strings.HasPrefix(compiling.Error(), fault.Field+": "):
		return compiling
	case isNumber:
		return fmt.Errorf("%s: must be text: put it in quotes", fault.Field)
	}
	return fault
}
