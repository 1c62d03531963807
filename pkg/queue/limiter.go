package queue

// Limiter bounds how many items of a Fair queue run at once. A namespace that has none running goes first, so
// that a slow one cannot fill the slots while others wait. It is not safe for concurrent use.
type Limiter[T comparable] struct {
	Waiting Fair[T]
	// Slots is the bound for all namespaces together. The last Reserved are for those that have nothing running.
	Slots, Reserved int
	// PerNamespace is the bound for one namespace, which may always have one slot.
	PerNamespace int

	running counts
	total   int
}

// Start takes the waiting items that may run now, and yields each with its namespace. Each has a slot until Done.
func (l *Limiter[T]) Start(yield func(namespace string, item T) bool) {
	for l.total < l.Slots {
		namespace, item, ok := l.Waiting.Pop(func(namespace string) bool { return l.running[namespace] == 0 })
		if !ok && l.total < l.Slots-l.Reserved {
			namespace, item, ok = l.Waiting.Pop(func(namespace string) bool { return l.running[namespace] < l.PerNamespace })
		}
		if !ok {
			return
		}
		l.running.add(namespace, +1)
		l.total++
		if !yield(namespace, item) {
			return
		}
	}
}

// Done frees one of a namespace's slots.
func (l *Limiter[T]) Done(namespace string) {
	l.running.add(namespace, -1)
	l.total--
}

// Running counts the slots in use.
func (l *Limiter[T]) Running() int { return l.total }

// counts is by namespace, and has no entry for zero.
type counts map[string]int

func (c *counts) add(namespace string, n int) {
	if *c == nil {
		*c = counts{}
	}
	(*c)[namespace] += n
	if (*c)[namespace] == 0 {
		delete(*c, namespace)
	}
}
