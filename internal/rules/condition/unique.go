package condition

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type uniqueTest struct {
	*fieldTest
	census int
}

func (c Compiler) uniqueTest(t *fieldTest, s *v1alpha1.Condition, at *field.Path) (test, error) {
	switch {
	case t.template != nil:
		return nil, fmt.Errorf("%s: unique needs a path, not a template", at.Child("field"))
	case s.Default != nil || t.valueType.parse != nil:
		return nil, fmt.Errorf("%s: unique compares the text that objects hold, so it takes no default or valueType", at)
	case s.Scope != "" && s.Scope != "Cluster" && s.Scope != "Namespace":
		return nil, fmt.Errorf("%s: must be Cluster or Namespace", at.Child("scope"))
	}
	census, err := c.Scope.Census(t.path, s.Scope == "Namespace")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.Child("field"), err)
	}
	return &uniqueTest{t, census}, nil
}

func (t *uniqueTest) run(env *Env) Outcome {
	expected := t.subject + " unique"
	found, err := t.find(env)
	if err != nil {
		return undecided(err, expected)
	}
	detail := describe(found, t.private || env.Private)
	text, err := textOf(found)
	switch {
	case err != nil:
		return t.unusable(err, false, expected, detail)
	case text == "":
		return decided(false, expected, detail)
	}
	switch other, err := env.Duplicate(t.census, text); {
	case err != nil:
		return undecided(err, expected)
	case other != "":
		return decided(false, expected, detail+", which "+value.Clip(other, 200)+" has too")
	}
	return decided(true, expected, detail)
}
