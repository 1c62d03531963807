package evaluator

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	maxParameters     = 32
	maxParameterBytes = 1024
)

// parameter is a compiled Parameter. Its values are JSON, with one spelling for each.
type parameter struct {
	name, kind string
	// fallback is nil if the parameter is required.
	fallback json.RawMessage
	enum     []string
	pattern  string
	regex    *value.Regex
}

// compileParameters needs them as they were written too, since a Scalar has no type.
func compileParameters(declared []v1alpha1.Parameter, written gjson.Result) ([]parameter, error) {
	at := specPath.Child("parameters")
	if err := atMost(at, len(declared), maxParameters); err != nil {
		return nil, err
	}
	var all []parameter
	budget := &value.Budget{Limit: maxCompileCost}
	for i, d := range declared {
		at, written := at.Index(i), written.Get(strconv.Itoa(i))
		p := parameter{name: d.Name, kind: d.Type, pattern: d.Pattern}
		switch {
		case slices.ContainsFunc(all, func(other parameter) bool { return other.name == p.name }):
			return nil, invalid(at.Child("name"), "duplicate name %q", p.name)
		case p.kind != "string" && p.kind != "integer" && p.kind != "boolean":
			return nil, invalid(at.Child("type"), "must be string, integer or boolean")
		case p.pattern != "" && p.kind != "string":
			return nil, invalid(at.Child("pattern"), "goes only with the type string")
		case p.pattern != "":
			// By itself first, or a stray ) could undo the anchors.
			_, err := syntax.Parse(p.pattern, syntax.Perl)
			if err == nil {
				p.regex, err = value.CompileRegex(`^(?:`+p.pattern+`)$`, budget)
			}
			if err != nil {
				return nil, invalid(at.Child("pattern"), "%v", err)
			}
		}
		var enum []string
		for j, item := range written.Get("enum").Array() {
			text, err := p.read(item)
			if err != nil {
				return nil, invalid(at.Child("enum").Index(j), "%v", err)
			}
			enum = append(enum, string(text))
		}
		p.enum = enum
		if d.Default != nil {
			var err error
			p.fallback, err = p.read(written.Get("default"))
			if err != nil {
				return nil, invalid(at.Child("default"), "%v", err)
			}
		}
		all = append(all, p)
	}
	return all, nil
}

func (p *parameter) read(given gjson.Result) (text json.RawMessage, err error) {
	_, notInteger := strconv.ParseInt(given.Raw, 10, 64)
	switch {
	case p.kind == "string" && (given.Type == gjson.Number || given.IsBool()):
		return nil, errors.New("must be a string: put it in quotes, or YAML reads 1.10 as 1.1, and no as false")
	case p.kind == "string" && given.Type != gjson.String:
		return nil, errors.New("must be a string")
	case p.kind == "integer" && notInteger != nil:
		return nil, errors.New("must be an integer, with no quotes")
	case p.kind == "boolean" && !given.IsBool():
		return nil, errors.New("must be true or false, with no quotes")
	case len(given.Str) > maxParameterBytes:
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(given.Str), maxParameterBytes)
	case p.regex != nil && !p.regex.Built().MatchString(given.Str):
		return nil, fmt.Errorf("%s does not match the pattern %s", value.Quote(given.Str), value.Clip(p.pattern, 200))
	case p.kind == "string":
		text, _ = json.Marshal(given.Str) // any string will do
	default:
		text = json.RawMessage(given.Raw)
	}
	if p.enum != nil && !slices.Contains(p.enum, string(text)) {
		return nil, fmt.Errorf("%s is not one of %s", value.Clip(string(text), 64), value.Clip(strings.Join(p.enum, ", "), 400))
	}
	return text, nil
}

// fill checks a gate's params, and returns them with the defaults as JSON, or "" if there are none.
func (c *Class) fill(params *runtime.RawExtension) (string, error) {
	at, given := specPath.Child("params"), gjson.Result{}
	if params != nil {
		given = gjson.ParseBytes(params.Raw)
	}
	values, filled := given.Map(), map[string]json.RawMessage{}
	if given.Type != gjson.Null && !given.IsObject() {
		return "", invalid(at, "must be a map")
	}
	for _, key := range given.Get("@keys").Array() {
		if given.IsObject() && !slices.ContainsFunc(c.parameters, func(p parameter) bool { return p.name == key.Str }) {
			return "", invalid(at.Child(value.Clip(key.Str, 64)), "is not a parameter of GateClass %s, which has %s", c.applied.Name, c.parameterNames())
		}
	}
	for _, p := range c.parameters {
		text, err := p.fallback, error(nil)
		if values[p.name].Type != gjson.Null {
			text, err = p.read(values[p.name])
		} else if text == nil {
			err = errors.New("is required by GateClass " + c.applied.Name)
		}
		if err != nil {
			return "", invalid(at.Child(p.name), "%v", err)
		}
		filled[p.name] = text
	}
	if len(filled) == 0 {
		return "", nil
	}
	text, err := json.Marshal(filled)
	return string(text), err
}

func (c *Class) parameterNames() string {
	if len(c.parameters) == 0 {
		return "none"
	}
	var names []string
	for _, p := range c.parameters {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

func decodeParams(text string) (params map[string]any) {
	_ = utiljson.Unmarshal([]byte(text), &params) // "" is none
	return params
}
