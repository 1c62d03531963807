package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"gate.sh/controller/internal/rules/value"
)

var errTooLarge = fmt.Errorf("a value is larger than %d KiB", maxValue>>10)

// run is the state of one rendering.
type run struct {
	budget    *value.Budget
	emit      func(part string, literal bool)
	written   int
	variables []variable // innermost last
	partial   bool
	// boolean is the text of the last boolean that was printed.
	boolean string
}

type variable struct {
	name  string
	value any
}

func (r *run) node(node parse.Node, dot any) error {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			if err := r.node(child, dot); err != nil {
				return err
			}
		}
	case *parse.TextNode:
		return r.write(string(n.Text), true)
	case *parse.ActionNode:
		v, err := r.pipeline(n.Pipe, dot)
		if err != nil || len(n.Pipe.Decl) > 0 {
			return err
		}
		text, err := asText(v)
		if err != nil {
			return fmt.Errorf("%s: %w", value.Clip(n.Pipe.String(), 80), err)
		}
		if _, ok := v.(bool); ok {
			r.boolean = text
		}
		return r.write(text, false)
	case *parse.IfNode:
		return r.branch(&n.BranchNode, dot)
	case *parse.WithNode:
		return r.branch(&n.BranchNode, dot)
	}
	return nil
}

func (r *run) write(text string, literal bool) error {
	r.written += len(text)
	if r.written > maxValue {
		return errTooLarge
	}
	r.emit(text, literal)
	return r.budget.SpendBytes(len(text))
}

func (r *run) branch(n *parse.BranchNode, dot any) error {
	defer func(outer int) { r.variables = r.variables[:outer] }(len(r.variables))
	v, err := r.pipeline(n.Pipe, dot)
	if err != nil {
		return err
	}
	switch isTrue, err := truthy(v); {
	case err != nil:
		return err
	case isTrue && n.NodeType == parse.NodeWith:
		return r.node(n.List, v)
	case isTrue:
		return r.node(n.List, dot)
	case n.ElseList != nil:
		return r.node(n.ElseList, dot)
	}
	return nil
}

func (r *run) pipeline(p *parse.PipeNode, dot any) (v any, err error) {
	var piped []any
	for _, command := range p.Cmds {
		if name, ok := command.Args[0].(*parse.IdentifierNode); ok {
			v, err = r.call(name.Ident, command.Args[1:], piped, dot)
		} else if len(command.Args)+len(piped) > 1 {
			err = fmt.Errorf("%s is not a function", value.Clip(command.Args[0].String(), 80))
		} else {
			v, err = r.operand(command.Args[0], dot)
		}
		if err != nil {
			return nil, err
		}
		piped = []any{v}
	}
	for _, declared := range p.Decl {
		if !p.IsAssign {
			r.variables = append(r.variables, variable{declared.Ident[0], v})
			continue
		}
		existing, err := r.variable(declared.Ident[0])
		if err != nil {
			return nil, err
		}
		existing.value = v
	}
	return v, nil
}

func (r *run) variable(name string) (*variable, error) {
	for i := range slices.Backward(r.variables) {
		if r.variables[i].name == name {
			return &r.variables[i], nil
		}
	}
	return nil, fmt.Errorf("variable %s is not defined", name)
}

func (r *run) operand(node parse.Node, dot any) (any, error) {
	if err := r.budget.Spend(1); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *parse.DotNode:
		return dot, nil
	case *parse.FieldNode:
		return r.fields(dot, n.Ident, n)
	case *parse.VariableNode:
		v, err := r.variable(n.Ident[0])
		if err != nil {
			return nil, err
		}
		return r.fields(v.value, n.Ident[1:], n)
	case *parse.ChainNode:
		v, err := r.operand(n.Node, dot)
		if err != nil {
			return nil, err
		}
		return r.fields(v, n.Field, n)
	case *parse.PipeNode:
		return r.pipeline(n, dot)
	case *parse.IdentifierNode:
		return r.call(n.Ident, nil, nil, dot)
	case *parse.StringNode:
		return n.Text, nil
	case *parse.BoolNode:
		return n.True, nil
	case *parse.NumberNode:
		return number(n)
	}
	return nil, nil
}

func number(n *parse.NumberNode) (any, error) {
	switch fraction := strings.ContainsAny(n.Text, ".eE") && !strings.ContainsAny(n.Text, "xX'"); {
	case n.IsComplex:
	case n.IsFloat && fraction:
		return n.Float64, nil
	case n.IsInt:
		return n.Int64, nil
	}
	return nil, fmt.Errorf("%s is neither a 64-bit integer nor a decimal number", value.Clip(n.Text, 40))
}

func (r *run) fields(v any, names []string, at parse.Node) (any, error) {
	for _, name := range names {
		var err error
		v, err = r.entry(v, name)
		if errors.Is(err, ErrMissing) {
			return nil, fmt.Errorf("%s: %w %s", value.Clip(at.String(), 80), err, value.Quote(name))
		} else if err != nil {
			return nil, err
		}
	}
	return v, nil
}

// ErrMissing is the error for reading a key that is not there.
var ErrMissing = errors.New("there is no key")

// ErrNoElement is the same for a list.
var ErrNoElement = errors.New("the list has no element")

// entry is the one way into a map, so that no unknown or truncated value passes unnoticed.
func (r *run) entry(from any, key string) (any, error) {
	entries, _ := from.(map[string]any)
	v, ok := entries[key]
	if !ok {
		return nil, ErrMissing
	}
	switch v := v.(type) {
	case value.Unknown:
		return nil, v
	case value.Truncated:
		r.partial = true
		return string(v), nil
	}
	return v, nil
}

func (r *run) call(name string, nodes []parse.Node, piped []any, dot any) (any, error) {
	logical := name == "and" || name == "or"
	args := make([]any, 0, len(nodes)+1)
	for _, node := range nodes {
		arg, err := r.operand(node, dot)
		if err != nil {
			return nil, err
		}
		if logical {
			if isTrue, err := truthy(arg); err != nil || isTrue == (name == "or") {
				return arg, err
			}
		}
		args = append(args, arg)
	}
	args = append(args, piped...)
	if logical && len(args) > 0 {
		return args[len(args)-1], nil
	}
	v, err := r.apply(functions[name], args)
	if err != nil && !errors.As(err, new(value.Unknown)) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return v, err
}

func (r *run) apply(f function, args []any) (any, error) {
	if f.call == nil || len(args) < f.least || !f.variadic && len(args) > f.least {
		return nil, fmt.Errorf("wrong number of arguments (%d)", len(args))
	}
	if f.selects {
		return f.call(r, args)
	}
	if err := r.weigh(args); err != nil {
		return nil, err
	}
	v, err := f.call(r, args)
	if err != nil {
		return nil, err
	}
	return v, r.weigh(v)
}

// weigh charges for a value, and refuses one that is too large or not wholly known.
func (r *run) weigh(v any) error {
	size := 0
	if err := r.measure(v, &size); err != nil {
		return err
	}
	return r.budget.SpendBytes(size)
}

func (r *run) measure(v any, size *int) error {
	*size += 4
	switch v := v.(type) {
	case value.Unknown:
		return v
	case value.Truncated:
		r.partial = true
		*size += len(v)
	case string:
		*size += len(v)
	case []any:
		for _, element := range v {
			if err := r.measure(element, size); err != nil {
				return err
			}
		}
	case map[string]any:
		// In order, so that the same data always gives the same error.
		for _, key := range sortedKeys(v) {
			*size += len(key) + 8
			if err := r.measure(v[key], size); err != nil {
				return err
			}
		}
	}
	if *size > maxValue {
		return errTooLarge
	}
	return nil
}
