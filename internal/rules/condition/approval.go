package condition

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// approvalTest is the id of an approval condition, which is judged apart: a rejection counts whatever the clause.
type approvalTest int

func (c Compiler) approvalTest(s *v1alpha1.Condition, at *field.Path) (test, error) {
	switch {
	case c.Approval == nil:
		return nil, fmt.Errorf("%s: goes only in a Gate's own when and or", at.Child("approval"))
	case s.Negate:
		return nil, fmt.Errorf("%s: an approval cannot be negated", at.Child("negate"))
	case s.TimeZone != "":
		return nil, fmt.Errorf("%s: does not go with approval", at.Child("timeZone"))
	}
	id, err := c.Approval(s.Approval, at)
	return approvalTest(id), err
}

func (t approvalTest) run(env *Env) Outcome { return env.Approved(int(t)) }
