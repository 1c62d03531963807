// Package readiness says whether a Kubernetes object is ready, by a catalogue of rules for each kind,
// and reads the conditions in its status.
package readiness

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:embed catalogue/*.yaml
var embedded embed.FS

// Catalogue has a rule for each kind that it knows. It never changes.
type Catalogue struct {
	rules map[schema.GroupKind]*Rule
}

// Embedded is the catalogue that ships with the programs. Each of its rules is compiled on first use.
var Embedded = sync.OnceValue(func() *Catalogue {
	c := &Catalogue{rules: map[schema.GroupKind]*Rule{}}
	files, _ := fs.Glob(embedded, "catalogue/*.yaml") // the pattern is valid
	for _, file := range files {
		data, err := embedded.ReadFile(file)
		if err == nil {
			err = c.read(data)
		}
		if err != nil {
			panic(fmt.Errorf("%s: %w", file, err)) // a test reads the same files
		}
	}
	return c
})

// With returns a catalogue in which the rules of a file are added, or replace those for the same kinds.
// An error gives the line and the cause.
func (c *Catalogue) With(file []byte) (*Catalogue, error) {
	added := &Catalogue{rules: map[schema.GroupKind]*Rule{}}
	if err := added.read(file); err != nil {
		return nil, err
	}
	for _, rule := range added.Rules() {
		if _, err := rule.compiled(); err != nil {
			return nil, err
		}
	}
	merged := &Catalogue{rules: maps.Clone(c.rules)}
	maps.Copy(merged.rules, added.rules)
	return merged, nil
}

// Knows reports whether the catalogue has a rule for a kind.
func (c *Catalogue) Knows(kind schema.GroupKind) bool { return c.rules[kind] != nil }

// For returns the rule for a kind. One that has none goes by its Ready condition.
func (c *Catalogue) For(kind schema.GroupKind) *Rule { return cmp.Or(c.rules[kind], fallback) }

// Kinds lists the kinds that have a rule, in no order.
func (c *Catalogue) Kinds() []schema.GroupKind { return slices.Collect(maps.Keys(c.rules)) }

// Rules lists the rules, by group and first kind.
func (c *Catalogue) Rules() []*Rule {
	return slices.Compact(slices.SortedFunc(maps.Values(c.rules), func(a, b *Rule) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kinds[0], b.Kinds[0]), cmp.Compare(a.ready.line, b.ready.line))
	}))
}
