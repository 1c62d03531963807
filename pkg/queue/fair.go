package queue

import "slices"

// Fair is a queue in which namespaces take turns, and the items of one namespace keep their order.
// The zero value is empty. It is not safe for concurrent use.
type Fair[T comparable] struct {
	// order has the namespaces that have items or a penalty, the next first.
	order  []*namespaceItems[T]
	byName map[string]*namespaceItems[T]
	length int
}

type namespaceItems[T any] struct {
	name  string
	items []T
	// penalty is how many turns the namespace has yet to miss.
	penalty float64
}

// Len counts the items.
func (f *Fair[T]) Len() int { return f.length }

// Namespaces counts those that have items or a penalty.
func (f *Fair[T]) Namespaces() int { return len(f.order) }

// Push adds an item after the others of its namespace.
func (f *Fair[T]) Push(namespace string, item T) {
	n := f.namespace(namespace)
	n.items = append(n.items, item)
	f.length++
}

// Penalize makes a namespace miss turns. Fractions add up while it has items.
func (f *Fair[T]) Penalize(namespace string, turns float64) { f.namespace(namespace).penalty += turns }

// Pop takes the oldest item of the next namespace that is allowed. One that is not keeps its place. A nil function allows all.
func (f *Fair[T]) Pop(allowed func(namespace string) bool) (namespace string, item T, ok bool) {
	for i := 0; i < len(f.order) && !ok; {
		n := f.order[i]
		switch {
		case len(n.items) > 0 && allowed != nil && !allowed(n.name):
			i++
			continue
		case n.penalty >= 1:
			n.penalty--
		case len(n.items) > 0:
			namespace, item, ok = n.name, n.items[0], true
			n.items = without(n.items, 0)
			f.length--
		}
		f.order = append(without(f.order, i), n)
		f.forgetIfEmpty(n, len(f.order)-1)
	}
	return namespace, item, ok
}

// Remove takes an item out of turn, and reports whether it was there.
func (f *Fair[T]) Remove(namespace string, item T) bool {
	n := f.byName[namespace]
	if n == nil {
		return false
	}
	i := slices.Index(n.items, item)
	if i < 0 {
		return false
	}
	n.items = without(n.items, i)
	f.length--
	f.forgetIfEmpty(n, slices.Index(f.order, n))
	return true
}

// DropFromLongest removes the oldest item of the namespace that has the most. The queue must not be empty.
func (f *Fair[T]) DropFromLongest() {
	n := slices.MaxFunc(f.order, func(a, b *namespaceItems[T]) int { return len(a.items) - len(b.items) })
	f.Remove(n.name, n.items[0])
}

func (f *Fair[T]) namespace(name string) *namespaceItems[T] {
	if f.byName == nil {
		f.byName = map[string]*namespaceItems[T]{}
	}
	n := f.byName[name]
	if n == nil {
		n = &namespaceItems[T]{name: name}
		f.byName[name] = n
		f.order = append(f.order, n)
	}
	return n
}

func (f *Fair[T]) forgetIfEmpty(n *namespaceItems[T], at int) {
	if len(n.items) == 0 && n.penalty < 1 {
		delete(f.byName, n.name)
		f.order = slices.Delete(f.order, at, at+1)
	}
}

// without moves the elements before i, where slices.Delete moves those after it. A queue mostly loses its first.
func without[E any](s []E, i int) []E {
	copy(s[1:], s[:i])
	clear(s[:1])
	return s[1:]
}
