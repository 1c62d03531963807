package condition

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
)

// A template in the wrong place would be compared as text, and could then hold for every object.

var (
	action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// ourAction tells a gate's template from another program's, which an object may well have as its text.
	ourAction = regexp.MustCompile(`\{\{[^}]*\.(gate\.|spec\.params|spec\.revision)`)
	// pathStart is how the paths of most objects, and of a gate, begin.
	pathStart = regexp.MustCompile(`^\.?(metadata|spec|status|data|binaryData|stringData|gate|targets|external)[.\[]|^\.?\w+(\.\w+)*\[`)
	twoWords  = regexp.MustCompile(`^\.?[A-Za-z]+(\.[A-Za-z]\w*)+$`)

	errPathTemplate = errors.New(`looks like a path, but a field with {{ }} is a template, and its text is what gets compared: read the key with dig, as in {{ dig "data" .gate.spec.params.key "" . }}`)
)

// CheckName refuses a template in a field that has a name or a short value.
func CheckName(text string, at *field.Path) error { return refuseTemplate(action, text, at) }

// CheckLiteral refuses one of the gate's templates in a field that has any text.
func CheckLiteral(text string, at *field.Path) error { return refuseTemplate(ourAction, text, at) }

func refuseTemplate(form *regexp.Regexp, text string, at *field.Path) error {
	if strings.Contains(text, "{{") && form.MatchString(text) {
		return fmt.Errorf("%s: is not a template, so its {{ }} would be taken as text: write the value itself", at)
	}
	return nil
}

// checkSubject refuses a field that is a template, and was plainly meant as a path.
func (t *fieldTest) checkSubject(written string) error {
	shape := action.ReplaceAllString(written, "x")
	_, notAPath := fieldpath.Parse(shape)
	hasOwnText := t.template.AlwaysPrintsText()
	switch {
	case notAPath == nil && pathStart.MatchString(shape):
		return errPathTemplate
	case hasOwnText && t.operator.unary:
		return errors.New("always has text, so " + t.name + " tests nothing: a field with {{ }} is a template, and not a path")
	case t.negative && !strings.HasPrefix(written, "{{") && twoWords.MatchString(shape) && t.readsOnlySpec() && t.operand != nil && t.operand.literal:
		return errPathTemplate
	}
	return nil
}

// printsPath reports whether a field's template has printed a path that the spec gives. A host name looks like one
// too, so the object must have that field. For a test that most text passes, it is enough that it could have it.
func (t *fieldTest) printsPath(text string, env *Env) bool {
	if !strings.ContainsAny(text, ".[") || !t.readsOnlySpec() {
		return false
	}
	path, notAPath := fieldpath.Parse(text)
	has := func(path fieldpath.Path) bool {
		found, _ := path.Get(env.Data, env.Budget)
		return found != nil
	}
	switch {
	case notAPath != nil || len(path) < 2:
		return false
	case t.operator.unary && pathStart.MatchString(text):
		return true
	case t.operator.unary || t.negative:
		return has(path[:len(path)-1])
	}
	return has(path)
}

// readsOnlySpec reports whether the template reads nothing but the gate's parameters and revision.
func (t *fieldTest) readsOnlySpec() bool {
	return !slices.ContainsFunc(t.template.Refs(), func(ref template.Ref) bool {
		return !ref.Path.Under("gate", "spec", "params") && !ref.Path.Under("gate", "spec", "revision")
	})
}
