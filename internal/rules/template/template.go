// Package template runs Go templates written by tenants.
//
// It parses with text/template/parse and walks the tree itself. text/template's own executor has no
// way to meter a run, and would print or test an unknown value as if it were known.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
)

const (
	// MaxLength is the longest template.
	MaxLength = 4096
	// maxValue bounds the output, and what any function takes or makes.
	maxValue = 64 << 10
)

// Template is a compiled template. It is safe for concurrent use.
type Template struct {
	literal string
	root    *parse.ListNode // nil for plain text
	refs    []Ref
}

// Ref is a part of the data that a template may read, with all that lies below it.
type Ref struct {
	Path fieldpath.Path
	// Required means that the template fails if it reads the path and finds nothing.
	Required bool
	// MayBeAbsent means that the rule has a result for its absence all the same.
	MayBeAbsent bool
}

// Output is what a template gives.
type Output struct {
	Text string
	// Partial means that a value.Truncated was read.
	Partial bool
	// Boolean means that the text is one boolean that was printed, and nothing else.
	Boolean bool
}

// Compile parses a template, and refuses loops and recursion.
func Compile(written string) (*Template, error) {
	if len(written) > MaxLength {
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(written), MaxLength)
	}
	if !strings.Contains(written, "{{") {
		return &Template{literal: written}, nil
	}
	tree := parse.New("template")
	tree.Mode = parse.SkipFuncCheck
	defined := map[string]*parse.Tree{}
	if _, err := tree.Parse(written, "", "", defined); err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "template: template:", "template line ", 1))
	}
	if len(defined) != 1 || defined[tree.Name] != tree {
		return nil, errors.New("define and block are not allowed")
	}
	a := analysis{asked: map[string]bool{}}
	if err := a.node(tree.Root, true); err != nil {
		return nil, err
	}
	return &Template{root: tree.Root, refs: a.refs}, nil
}

// Literal returns the text of a template that has no actions.
func (t *Template) Literal() (string, bool) { return t.literal, t.root == nil }

// AlwaysPrintsText reports whether the template has text of its own outside any if or with.
func (t *Template) AlwaysPrintsText() bool {
	return t.root != nil && slices.ContainsFunc(t.root.Nodes, func(n parse.Node) bool { return n.Type() == parse.NodeText })
}

// Refs lists all that the template can read.
func (t *Template) Refs() []Ref { return t.refs }

// Render runs the template. The error is a value.Unknown if that is what it read. It may quote data.
func (t *Template) Render(data map[string]any, budget *value.Budget) (Output, error) {
	var text strings.Builder
	r, err := t.run(data, budget, func(part string, _ bool) { text.WriteString(part) })
	return Output{text.String(), r.partial, r.boolean != "" && r.boolean == text.String()}, err
}

// RenderParts is Render piece by piece, telling the template's own text from what its actions print.
func (t *Template) RenderParts(data map[string]any, budget *value.Budget, emit func(part string, literal bool)) error {
	_, err := t.run(data, budget, emit)
	return err
}

func (t *Template) run(data map[string]any, budget *value.Budget, emit func(part string, literal bool)) (run, error) {
	if t.root == nil {
		emit(t.literal, true)
		return run{}, nil
	}
	r := run{budget: budget, emit: emit, variables: []variable{{"$", data}}}
	err := r.node(t.root, data)
	return r, err
}
