package evaluator

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
)

// compileFixed takes a template that sees what a selector's does, and so gives the same text until the spec is edited.
func (c *compilation) compileFixed(written string, at *field.Path, check func(string) error) (*condition.Text, error) {
	text, err := c.compiler(selectorScope{gateScope{c}}).Text(written, at)
	if err != nil {
		return nil, err
	}
	if literal, isLiteral := text.Literal(); isLiteral {
		err = check(literal)
	}
	if err != nil {
		return nil, invalid(at, "%v", err)
	}
	return text, nil
}

func (e *evaluation) renderFixed(text *condition.Text) (string, error) {
	if literal, isLiteral := text.Literal(); isLiteral {
		return literal, nil
	}
	gate := e.gate()
	out, err := text.Render(map[string]any{"metadata": gate["metadata"], "spec": gate["spec"], "gate": gate}, &value.Budget{Limit: maxRulesCost})
	return out.Text, err
}
