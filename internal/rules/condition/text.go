package condition

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
)

// Text is a template in its place in a spec.
type Text struct {
	*template.Template
	// Private means that it reads something that must stay out of messages.
	Private bool
	// specPaths are the parts of the gate's own spec that it needs.
	specPaths []fieldpath.Path
}

// Text compiles a template.
func (c Compiler) Text(written string, at *field.Path) (*Text, error) {
	compiled, err := template.Compile(written)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	t := &Text{Template: compiled}
	c.Budget.Bytes += textBytes + len(written)
	if _, literal := compiled.Literal(); !literal {
		c.Budget.Bytes += treeBytes + len(written)*bytesPerTemplateByte
	}
	for _, ref := range compiled.Refs() {
		private, err := c.Scope.Use(ref)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		t.Private = t.Private || private
		if !ref.MayBeAbsent && c.isInSpec(ref.Path) {
			t.specPaths = append(t.specPaths, ref.Path)
		}
	}
	return t, nil
}

// Run renders the template. Its error is fit for a message.
func (t *Text) Run(env *Env) (template.Output, error) {
	out, err := t.Render(env.Data, env.Budget)
	return out, t.explain(err, env, t.Private || env.Private)
}

func (t *Text) explain(err error, env *Env, private bool) error {
	if err != nil && env.Lacks(t.specPaths) {
		err = specError{err}
	}
	return Censor(err, private)
}

// Lacks reports whether the data has nothing at one of the paths.
func (env *Env) Lacks(paths []fieldpath.Path) bool {
	return slices.ContainsFunc(paths, func(path fieldpath.Path) bool {
		found, _ := path.Get(env.Data, env.Budget)
		return found == nil
	})
}

// specError is an error of a template that needs a part which the gate's own spec lacks.
type specError struct{ error }

func (e specError) Unwrap() error { return e.error }

// Censor replaces an error that could quote private data.
func Censor(err error, private bool) error {
	if err == nil || !private || errors.Is(err, value.ErrTooCostly) || errors.As(err, new(value.Unknown)) {
		return err
	}
	return censored(err)
}

func censored(err error) error {
	return value.Unknown{Why: "it failed on data that may be secret, so the cause is not shown", Reason: Reason(err)}
}
