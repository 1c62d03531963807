// Package fieldpath parses and follows paths such as status.conditions[type=Ready].status.
package fieldpath

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gate.sh/controller/internal/rules/value"
)

// Kind is what a Step selects by.
type Kind uint8

// The kinds of step.
const (
	// ByKey selects an entry of a map.
	ByKey Kind = iota
	// ByIndex selects an element of a list by position.
	ByIndex
	// ByMatch selects the first element of a list whose Key has the text Value.
	ByMatch
)

// Step is one part of a Path.
type Step struct {
	Kind       Kind
	Key, Value string
	Index      int
}

// Path leads from the root of some data to a value. The empty path is the root.
type Path []Step

const (
	name   = `[\pL\pN_][\pL\pN_/:@-]*`
	quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
)

var (
	keyStep     = regexp.MustCompile(`^\.(` + name + `)`)
	bracketStep = regexp.MustCompile(`^\[ *(?:(\d{1,9})|(` + quoted + `)|(` + name + `) *= *(` + quoted + `|[^\[\]"'= ](?:[^\[\]"']*[^\[\]"' ])?)) *\]`)
)

// Keys is the path through nested maps.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// Parse is strict, since a path that was misread would be absent, and absence can satisfy a rule.
func Parse(text string) (Path, error) {
	if text == "" {
		return nil, errors.New("the path is empty")
	}
	rest := text
	if rest[0] != '.' && rest[0] != '[' {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		step, length, err := parseStep(rest)
		if err != nil {
			return nil, fmt.Errorf(`cannot read the path from %s on: write a.b, a["b.c"], a[0] or a[key=value]`, value.Quote(text[max(0, len(text)-len(rest)):]))
		}
		path, rest = append(path, step), rest[length:]
	}
	return path, nil
}

func parseStep(text string) (step Step, length int, err error) {
	if m := keyStep.FindStringSubmatch(text); m != nil {
		return Step{Key: m[1]}, len(m[0]), nil
	}
	m := bracketStep.FindStringSubmatch(text)
	switch {
	case m == nil:
		return step, 0, strconv.ErrSyntax
	case m[1] != "":
		step.Kind = ByIndex
		step.Index, err = strconv.Atoi(m[1])
	case m[2] != "":
		step.Key, err = unquote(m[2])
	default:
		step.Kind, step.Key = ByMatch, m[3]
		step.Value, err = unquote(m[4])
	}
	return step, len(m[0]), err
}

func unquote(text string) (string, error) {
	switch text[0] {
	case '"':
		return strconv.Unquote(text)
	case '\'':
		return text[1 : len(text)-1], nil
	}
	return text, nil
}

// Get returns the value at the path, or nil if there is none. It fails if the way leads through
// a value.Unknown, or costs too much.
func (p Path) Get(root any, budget *value.Budget) (any, error) {
	found := root
	for i, step := range p {
		if _, unknown := found.(value.Unknown); unknown {
			break
		}
		if list, ok := found.([]any); ok && step.Kind == ByMatch {
			if err := budget.Spend(int64(len(list))); err != nil {
				return nil, err
			}
			if i > 0 && p[i-1].Key == "conditions" && step.Key == "type" && step.matchesDisagree(list) {
				return nil, value.Unknown{Why: "the conditions of type " + value.Quote(step.Value) + " disagree"}
			}
		}
		found = step.follow(found)
	}
	if unknown, ok := found.(value.Unknown); ok {
		return nil, unknown
	}
	return found, nil
}

func (s Step) follow(from any) any {
	entries, _ := from.(map[string]any)
	list, _ := from.([]any)
	switch s.Kind {
	case ByKey:
		return entries[s.Key]
	case ByIndex:
		if s.Index < len(list) {
			return list[s.Index]
		}
	case ByMatch:
		for _, element := range list {
			if s.Matches(element) {
				return element
			}
		}
	}
	return nil
}

// Matches is for a step that is ByMatch.
func (s Step) Matches(element any) bool {
	entries, _ := element.(map[string]any)
	text, ok := value.Text(entries[s.Key])
	return ok && text == s.Value
}

// matchesDisagree reports whether the conditions that the step matches differ in status, so that
// the first cannot speak for them.
func (s Step) matchesDisagree(conditions []any) bool {
	var statuses []string
	for _, element := range conditions {
		if s.Matches(element) {
			status, _ := value.Text(Step{Key: "status"}.follow(element))
			statuses = append(statuses, status)
		}
	}
	return len(slices.Compact(statuses)) > 1
}

// Under reports whether the path is at or below the given keys.
func (p Path) Under(keys ...string) bool { return len(p) >= len(keys) && p.Touches(keys...) }

// Touches reports whether the path is at, below or above the given keys, so that reading it may
// read what they lead to.
func (p Path) Touches(keys ...string) bool {
	for i := range min(len(p), len(keys)) {
		if p[i].Kind != ByKey || p[i].Key != keys[i] {
			return false
		}
	}
	return true
}

// String is one spelling of the path, the same for all equal paths.
func (p Path) String() string {
	var b strings.Builder
	for _, s := range p {
		switch {
		case s.Kind == ByIndex:
			fmt.Fprintf(&b, "[%d]", s.Index)
		case s.Kind == ByMatch:
			fmt.Fprintf(&b, "[%s=%q]", s.Key, s.Value)
		case keyStep.FindString("."+s.Key) == "."+s.Key:
			b.WriteString("." + s.Key)
		default:
			fmt.Fprintf(&b, "[%q]", s.Key)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}
