package readiness

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/text/yamlfile"
)

var unquotedNot = regexp.MustCompile(`(?m)^([^#\n]*[ {,])?(ready|failed|allReported):\s+!`)

// read adds the rules of a file: YAML documents, each a list of rules.
func (c *Catalogue) read(file []byte) error {
	file, err := yamlfile.Text(file)
	if err != nil {
		return err
	}
	// YAML takes the start of "! a" for a tag, and drops it without a trace.
	if at := unquotedNot.FindIndex(file); at != nil {
		return fmt.Errorf("line %d: an expression that starts with ! needs quotes", 1+bytes.Count(file[:at[1]], []byte("\n")))
	}
	lists, err := yamlfile.Documents(file)
	if err != nil {
		return err
	}
	for _, list := range lists {
		if list.Kind != yaml.SequenceNode && list.ShortTag() != "!!null" {
			return faultAt(list, `expected a list of rules, each starting with "- group:"`)
		}
		for _, node := range list.Content {
			if err := c.add(node); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Catalogue) add(node *yaml.Node) error {
	rule, err := readRule(node)
	if err != nil {
		return err
	}
	for _, name := range rule.Kinds {
		kind := schema.GroupKind{Group: rule.Group, Kind: name}
		if c.Knows(kind) {
			return faultAt(node, "%s already has a rule", kind)
		}
		c.rules[kind] = rule
	}
	return nil
}

func readRule(node *yaml.Node) (*Rule, error) {
	if node.Kind != yaml.MappingNode {
		return nil, faultAt(node, "expected a rule, with group, kinds, ready and message")
	}
	r, given := newRule(), map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, content := pair[0], pair[1]
		if given[key.Value] {
			return nil, faultAt(key, "%s is given twice", key.Value)
		}
		given[key.Value] = true
		if err := r.set(key.Value, content); err != nil {
			return nil, faultAt(key, "%s: %w", value.Line(key.Value, 64), err)
		}
	}
	for _, key := range []string{"group", "kinds", "ready", "message"} {
		if !given[key] {
			return nil, faultAt(node, "the rule has no %s", key)
		}
	}
	return r, nil
}

func (r *Rule) set(key string, node *yaml.Node) (err error) {
	switch key {
	case "group":
		if node.Decode(&r.Group) != nil || r.Group != "" && len(validation.IsDNS1123Subdomain(r.Group)) > 0 || r.Group == "v1" {
			return errors.New(`must be an API group without its version, such as apps, or "" for the core group`)
		}
	case "kinds":
		isBad := func(kind string) bool { return len(validation.IsDNS1035Label(strings.ToLower(kind))) > 0 }
		if node.Decode(&r.Kinds) != nil || len(r.Kinds) == 0 || slices.ContainsFunc(r.Kinds, isBad) {
			return errors.New("must be a list of kinds, such as [Deployment]")
		}
	case "message":
		r.Message, err = text(node)
		r.Message = value.Line(r.Message, maxDetail)
	case "ready":
		r.ready.line = node.Line
		r.ready.text, err = text(node)
	case "failed":
		r.failed.line = node.Line
		r.failed.text, err = text(node)
	case "allReported":
		r.allReported.line = node.Line
		r.allReported.text, err = text(node)
	case "allowStale":
		if node.Decode(&r.allowStale) != nil {
			return errors.New("must be true or false")
		}
	case "conditionsUnder":
		r.conditionsUnder, err = path(node)
	case "show":
		return r.setShown(node)
	default:
		return errors.New("is not one of group, kinds, ready, failed, message, show, allowStale, conditionsUnder and allReported")
	}
	return err
}

func (r *Rule) setShown(node *yaml.Node) error {
	var items []yaml.Node
	if node.Decode(&items) != nil {
		return errors.New("must be a list of paths, such as [status.message]")
	}
	for i := range items {
		shown, err := path(&items[i])
		if err != nil {
			return err
		}
		r.shown = append(r.shown, shown)
	}
	return nil
}

func text(node *yaml.Node) (string, error) {
	var text string
	if node.Decode(&text) != nil || strings.TrimSpace(text) == "" {
		return "", errors.New("must be text, and not empty")
	}
	return strings.TrimSpace(text), nil
}

func path(node *yaml.Node) (fieldpath.Path, error) {
	written, err := text(node)
	if err != nil {
		return nil, err
	}
	return fieldpath.Parse(written)
}

func faultAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}
