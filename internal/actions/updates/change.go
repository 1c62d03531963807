package updates

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/evaluator"
)

// mistake is an error whose text is fit for a status.
type mistake string

func (m mistake) Error() string { return string(m) }

// change is the patch that sets one field. It fails if the way to that field has changed since the object was read.
type change struct {
	operations []actions.Operation
	// isDone means that the field has the value already.
	isDone bool
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func newChange(object *unstructured.Unstructured, u evaluator.Update) (*change, error) {
	c := &change{}
	c.test("/metadata/uid", object.GetUID())
	var found any = object.Object
	pointer := ""
	for i, step := range u.Field {
		key, next, err := c.enter(found, step, pointer)
		if err != nil {
			return nil, mistake(fmt.Sprint(u.Field[:i+1], " ", err))
		}
		found, pointer = next, pointer+"/"+pointerEscaper.Replace(key)
		if found == nil {
			return c, c.create(object, pointer, u.Field[i+1:], u)
		}
	}
	old, isScalar := value.Text(found)
	if !isScalar {
		return nil, mistake(u.Field.String() + " is a list or a map")
	}
	_, isText := found.(string)
	typed, err := typedValue(u, !isText)
	c.isDone = old == u.Value
	c.test(pointer, found)
	c.operations = append(c.operations, actions.Operation{Op: "replace", Path: pointer, Value: typed})
	return c, err
}

func (c *change) test(pointer string, want any) {
	c.operations = append(c.operations, actions.Operation{Op: "test", Path: pointer, Value: want})
}

// enter takes one step. What it finds is nil for a key that a map lacks.
func (c *change) enter(from any, step fieldpath.Step, pointer string) (key string, found any, _ error) {
	entries, isMap := from.(map[string]any)
	list, isList := from.([]any)
	switch {
	case step.Kind == fieldpath.ByKey && isMap:
		return step.Key, entries[step.Key], nil
	case step.Kind == fieldpath.ByKey || !isList, step.Kind == fieldpath.ByIndex && step.Index >= len(list):
		return "", nil, mistake("does not exist")
	case step.Kind == fieldpath.ByIndex:
		return strconv.Itoa(step.Index), list[step.Index], nil
	}
	at := slices.IndexFunc(list, step.Matches)
	if at < 0 {
		return "", nil, mistake("does not exist")
	} else if slices.ContainsFunc(list[at+1:], step.Matches) {
		return "", nil, mistake("matches more than one item")
	}
	c.test(fmt.Sprint(pointer, "/", at, "/", pointerEscaper.Replace(step.Key)), list[at].(map[string]any)[step.Key])
	return strconv.Itoa(at), list[at], nil
}

// create adds a field with the maps above it. That would replace a map which has come meanwhile, so nothing may have changed.
func (c *change) create(object *unstructured.Unstructured, pointer string, rest fieldpath.Path, u evaluator.Update) error {
	// Labels and annotations are always text.
	typed, err := typedValue(u, u.IsBare && !slices.ContainsFunc(u.Field, func(s fieldpath.Step) bool { return s.Key == "labels" || s.Key == "annotations" }))
	for i, step := range slices.Backward(rest) {
		if step.Kind != fieldpath.ByKey {
			return mistake(u.Field[:len(u.Field)-len(rest)+i+1].String() + " does not exist")
		}
		typed = map[string]any{step.Key: typed}
	}
	c.test("/metadata/resourceVersion", object.GetResourceVersion())
	c.operations = append(c.operations, actions.Operation{Op: "add", Path: pointer, Value: typed})
	return err
}

func typedValue(u evaluator.Update, isBare bool) (any, error) {
	if !isBare {
		return u.Value, nil
	}
	var number json.Number
	if u.Value == "true" || u.Value == "false" || !strings.HasPrefix(u.Value, `"`) && json.Unmarshal([]byte(u.Value), &number) == nil && number != "" {
		return json.RawMessage(u.Value), nil
	}
	return nil, mistake(u.Field.String() + " takes a number or a boolean, and the value is neither")
}
