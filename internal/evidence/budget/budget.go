// Package budget divides what one namespace may use among its gates. The oldest come first, so the
// outcome depends on what is claimed, and not on the order of the claims.
package budget

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"gate.sh/controller/internal/evidence"
)

// Refusal words one. It quotes no amount in use, which would rewrite the status at each change.
func Refusal(who, what, limit string) string {
	return fmt.Sprintf("%s is past its budget for %s (%s)", who, what, limit)
}

// Bytes writes a size as a flag takes it.
func Bytes(n int) string { return resource.NewQuantity(int64(n), resource.BinarySI).String() }

// Budget is one limit, which each namespace has to itself. ClusterGates have none, and nor does a nil Budget.
type Budget struct {
	// Name labels its metrics.
	Name  string
	Limit int
	// Refusal is the message for a gate that is past it.
	Refusal string

	mu       sync.Mutex
	accounts map[string]*account
}

// New returns a budget. what says what it is for, and setting how it is set.
func New(name string, limit int, what, setting string) *Budget {
	return &Budget{Name: name, Limit: limit, Refusal: Refusal("this namespace", what, setting), accounts: map[string]*account{}}
}

type account struct {
	items map[string]*item
	order []*item // by compare
	// wanted adds up all items, granted or not.
	wanted int
}

// item is one thing that takes room, however many gates claim it.
type item struct {
	key     string
	size    int
	granted bool
	// claims has the oldest gate's first.
	claims []*Claim
}

// Claim is one gate's part in an item. The zero value has none.
type Claim struct {
	item *item
	gate evidence.Gate
	// granted is what the gate was last told.
	granted bool
}

func byAge(a, b *Claim) int {
	return cmp.Or(a.gate.Created().Compare(b.gate.Created()), cmp.Compare(a.gate.Key().Name, b.gate.Key().Name))
}

func compare(a, b *item) int {
	return cmp.Or(byAge(a.claims[0], b.claims[0]), cmp.Compare(a.key, b.key))
}

// Claim asks for an item, in place of the claim's last, and reports whether it is granted. The gate is woken
// when that changes. Among the items of one gate, the lower key comes first.
func (b *Budget) Claim(c *Claim, gate evidence.Gate, key string, size int) bool {
	if b == nil || gate.Key().Namespace == "" {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if it := c.item; it != nil && it.key == key && it.size == size {
		c.granted = it.granted
		return c.granted
	}
	a := b.accounts[gate.Key().Namespace]
	if a == nil {
		a = &account{items: map[string]*item{}}
		b.accounts[gate.Key().Namespace] = a
	}
	refusing := a.wanted > b.Limit
	if c.item != nil && c.item.key != key {
		a.leave(c)
	}
	if c.item == nil {
		a.join(c, gate, key)
	}
	a.wanted += size - c.item.size
	c.item.size = size
	a.divide(b.Limit, refusing, c)
	c.granted = c.item.granted
	return c.granted
}

// Overdrawn reports whether a gate of the namespace has lost a claim, and has yet to learn so and let go.
func (b *Budget) Overdrawn(namespace string) bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.accounts[namespace]
	return a != nil && a.wanted > b.Limit && slices.ContainsFunc(a.order, func(it *item) bool {
		return !it.granted && slices.ContainsFunc(it.claims, func(c *Claim) bool { return c.granted })
	})
}

// Release ends a claim, which is then a zero one.
func (b *Budget) Release(c *Claim) {
	if c.item == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	namespace := c.gate.Key().Namespace
	a := b.accounts[namespace]
	refusing := a.wanted > b.Limit
	a.leave(c)
	a.divide(b.Limit, refusing, nil)
	if len(a.items) == 0 {
		delete(b.accounts, namespace)
	}
}

func (a *account) join(c *Claim, gate evidence.Gate, key string) {
	it := a.items[key]
	if it == nil {
		it = &item{key: key, granted: true}
		a.items[key] = it
	}
	c.item, c.gate = it, gate
	a.rearrange(it, func() {
		at, _ := slices.BinarySearchFunc(it.claims, c, byAge)
		it.claims = slices.Insert(it.claims, at, c)
	})
}

func (a *account) leave(c *Claim) {
	it := c.item
	a.rearrange(it, func() { it.claims = slices.DeleteFunc(it.claims, func(other *Claim) bool { return other == c }) })
	if len(it.claims) == 0 {
		delete(a.items, it.key)
		a.wanted -= it.size
	}
	*c = Claim{}
}

// rearrange keeps an item in its place while its claims change.
func (a *account) rearrange(it *item, change func()) {
	if len(it.claims) > 0 {
		at, _ := slices.BinarySearchFunc(a.order, it, compare)
		a.order = slices.Delete(a.order, at, at+1)
	}
	change()
	if len(it.claims) > 0 {
		at, _ := slices.BinarySearchFunc(a.order, it, compare)
		a.order = slices.Insert(a.order, at, it)
	}
}

// divide grants each item that still fits, so that one that is too large shuts no smaller one out.
func (a *account) divide(limit int, wasRefusing bool, asking *Claim) {
	if !wasRefusing && a.wanted <= limit {
		return
	}
	used := 0
	for _, it := range a.order {
		granted := used+it.size <= limit
		if granted {
			used += it.size
		}
		if granted == it.granted {
			continue
		}
		it.granted = granted
		for _, c := range it.claims {
			if c != asking {
				c.gate.Wake(evidence.Cause{What: "its share of a budget has changed"})
			}
		}
	}
}

// Wanted says how much each namespace claims. Something is refused just where that is above the limit.
func (b *Budget) Wanted() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	wanted := make(map[string]int, len(b.accounts))
	for namespace, a := range b.accounts {
		wanted[namespace] = a.wanted
	}
	return wanted
}
