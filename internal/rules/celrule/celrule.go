// Package celrule runs CEL expressions within a budget.
package celrule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	maxLength = 4096
	// costLimit is for one expression on one object, in CEL's units.
	costLimit = 100_000
	// unit is one of CEL's in those of a value.Budget.
	unit = 3
	// What a program takes, and each node of its tree.
	programBytes, nodeBytes = 16 << 10, 256
)

// Dialect is CEL with the variables and functions of one sort of rule.
type Dialect func() (*cel.Env, error)

// Fields is the type of a Kubernetes object.
var Fields = cel.MapType(cel.StringType, cel.DynType)

// NewDialect adds to what all rules have, which includes the variable object.
func NewDialect(options ...cel.EnvOption) Dialect {
	return sync.OnceValues(func() (*cel.Env, error) {
		anything := cel.TypeParamType("T")
		return cel.NewEnv(append([]cel.EnvOption{
			cel.Variable("object", Fields),
			cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true), ext.Strings(),
			cel.Function(weighFunction, cel.Overload("weigh", []*cel.Type{anything}, anything, cel.UnaryBinding(identity))),
			cel.Function(matchFunction,
				cel.Overload("match", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType, cel.BinaryBinding(match)),
				cel.MemberOverload("string_match", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType, cel.BinaryBinding(match))),
		}, options...)...)
	})
}

// Validator is the dialect of the cel validator, which also sees gate.
var Validator = NewDialect(cel.Variable("gate", Fields))

// Rule is a compiled expression. It is safe for concurrent use.
type Rule struct {
	program cel.Program
	// ReadsGate means that the expression mentions gate.
	ReadsGate bool
	// ReadsStatus means that it may read gate.status.
	ReadsStatus bool
	// ReadsLabels means that it may read the gate's labels or annotations.
	ReadsLabels bool
	// GateFields are the paths on gate that it reads without asking whether they are there.
	GateFields [][]string
}

// CompileCost is what Compile spends, in the units of a value.Budget.
func CompileCost(expression string) int64 {
	if expression == "" || len(expression) > maxLength {
		return 0
	}
	return 1000 + 100*int64(len(expression))
}

// Compile checks an expression, which must give a bool.
func (d Dialect) Compile(expression string, budget *value.Budget) (*Rule, error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(expression), maxLength)
	}
	if err := budget.Spend(CompileCost(expression)); err != nil {
		return nil, err
	}
	env, err := d()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	rule := &Rule{GateFields: gateFields(parsed.NativeRep()), ReadsStatus: mayRead(parsed.NativeRep(), "status")}
	rule.ReadsLabels = mayRead(parsed.NativeRep(), "metadata", "labels") || mayRead(parsed.NativeRep(), "metadata", "annotations")
	rule.ReadsGate, err = instrument(parsed.NativeRep())
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	if t := checked.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("gives %s, not a bool", t)
	}
	budget.Bytes += programBytes + nodeBytes*len(checked.NativeRep().TypeMap()) + 8*len(expression)
	rule.program, err = env.Program(checked, cel.CostTracking(costs{}), cel.CostLimit(costLimit))
	return rule, err
}

func firstIssue(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return fmt.Errorf("line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
}

// IsTrue runs the expression. Its error may quote data.
func (r *Rule) IsTrue(variables map[string]any, budget *value.Budget) (bool, error) {
	if err := budget.Spend(20); err != nil {
		return false, err
	}
	out, details, err := r.program.Eval(variables)
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		_ = budget.Spend(unit * costLimit)
		return false, value.ErrTooCostly
	}
	if cost := details.ActualCost(); cost != nil {
		if err := budget.Spend(unit * int64(*cost)); err != nil {
			return false, err
		}
	}
	if err != nil {
		return false, err
	}
	isTrue, ok := out.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gave %s, not a bool", out.Type().TypeName())
	}
	return bool(isTrue), nil
}

// Reason is that of the blocker that an error of IsTrue makes. CEL tells of a missing field only in words.
func Reason(err error) v1alpha1.BlockerReason {
	if unknown, is := errors.AsType[value.Unknown](err); is {
		return cmp.Or(unknown.Reason, v1alpha1.BlockerError)
	}
	if missingField.MatchString(err.Error()) {
		return v1alpha1.BlockerWaiting
	}
	return v1alpha1.BlockerError
}

var missingField = regexp.MustCompile(`^(no such key: |index out of bounds: |index '\d+' out of range )`)
