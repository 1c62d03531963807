package evaluator

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/rules/readiness"
)

// interner has one value for each key, for as long as something else refers to it.
type interner[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]weak.Pointer[V]
}

// intern returns the key's value, which is the given one unless there is another.
func (t *interner[K, V]) intern(key K, fresh *V) *V {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.values[key].Value(); known != nil {
		return known
	}
	if t.values == nil {
		t.values = map[K]weak.Pointer[V]{}
	}
	t.values[key] = weak.Make(fresh)
	runtime.AddCleanup(fresh, t.drop, key)
	return fresh
}

func (t *interner[K, V]) drop(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values[key].Value() == nil {
		delete(t.values, key)
	}
}

// allRules spares memory: a fleet has many gates, and few ways to write one.
var allRules interner[rulesText, rules]

type rulesText struct {
	sum       [sha256.Size]byte
	catalogue *readiness.Catalogue
}

// internRules leaves out what no compiled rule depends on. A latch and unique do depend on the selectors.
func (c *compilation) internRules() *rules {
	if len(c.uniques) > 0 || slices.ContainsFunc(c.targets, func(t target) bool { return t.latch != nil }) {
		return c.rules
	}
	var text []byte
	addBut := func(object gjson.Result, left ...string) {
		for key, member := range object.ForEach {
			if !slices.Contains(left, key.Str) {
				text = append(append(text, key.Raw...), member.Raw...)
			}
		}
	}
	spec := gjson.ParseBytes(c.rulesJSON)
	addBut(spec, "targets", "revision", "requestedBy", "params", "override", "guards", "exceptions")
	for i, target := range spec.Get("targets").Array() {
		text = fmt.Appendf(text, "\n%x", c.targets[i].sum)
		addBut(target, "selector", "validators", "failWhen")
	}
	return allRules.intern(rulesText{sha256.Sum256(text), c.readiness}, c.rules)
}
