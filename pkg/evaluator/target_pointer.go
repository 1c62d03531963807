package evaluator

import (
	"regexp"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

var validPointer = regexp.MustCompile(`^/([^~]|~[01])*$`)

type pointer struct {
	pointer jsonpointer.Pointer
	want    condition.Operand
}

func newPointer(p *v1alpha1.JSONPointer, written condition.Written, at *field.Path) (*pointer, error) {
	parsed, err := jsonpointer.New(p.Pointer)
	if err != nil || !validPointer.MatchString(p.Pointer) {
		return nil, invalid(at.Child("pointer"), "%s is not a JSON pointer: start with /, and write ~ as ~0 and / in a key as ~1", value.Quote(p.Pointer))
	}
	if written.List(at.Child("value")) != nil {
		return nil, invalid(at.Child("value"), "must be a string, number or boolean")
	}
	return &pointer{parsed, condition.Operand{Text: string(p.Value), Boolean: written.Boolean(at.Child("value"))}}, nil
}

func (p *pointer) depth(kind schema.GroupKind) Depth {
	steps := p.pointer.DecodedTokens()
	switch {
	case len(steps) < 2 || steps[0] != "status":
		return Content
	case !v1alpha1.IsGate(kind):
		return Status
	case steps[1] == "outputs":
		return Content
	}
	return Readiness
}

func (p *pointer) judge(s *subject) judgement {
	found, _, err := p.pointer.Get(map[string]any(s.content))
	if err == nil && p.want.Is(found) {
		return valid
	}
	why := value.Clip(p.pointer.String(), 200) + " is not " + value.Quote(p.want.Text)
	if err != nil || found == nil {
		return judged(truth.False, v1alpha1.BlockerCondition, why+": it is absent")
	}
	return judged(truth.False, v1alpha1.BlockerCondition, why+": found "+s.describe(found))
}

// describe shows a found value, unless it is private.
func (s *subject) describe(found any) string {
	if s.env.Private {
		return "another value"
	}
	return value.Describe(found)
}
