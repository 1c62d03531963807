package promql

import (
	"slices"

	"gate.sh/controller/pkg/queue"
)

// limiter is where the polls of p's PrometheusSource wait for a turn. No namespace has more than half of the requests
// in flight, and the last quarter is for those that have none, so slow ones leave room. The source's lock protects it.
func (p *poll) limiter() *queue.Limiter[*poll] {
	s := p.source
	l := s.limiters[p.endpoint.name]
	if l == nil {
		l = &queue.Limiter[*poll]{Slots: s.Concurrency, PerNamespace: s.Concurrency / 2, Reserved: s.Concurrency / 4}
		s.limiters[p.endpoint.name] = l
	}
	return l
}

// enqueue has the poll wait once for each namespace that uses it, so that none can keep it from another.
func (p *poll) enqueue() {
	for namespace := range p.namespaces {
		p.enqueueFor(namespace)
	}
	dispatch(p.limiter())
}

func (p *poll) enqueueFor(namespace string) {
	p.limiter().Waiting.Push(namespace, p)
	p.queuedFor = append(p.queuedFor, namespace)
}

// alsoEnqueueFor is for a namespace that has joined a poll, which may be waiting already.
func (p *poll) alsoEnqueueFor(namespace string) {
	if p.queuedFor != nil && !slices.Contains(p.queuedFor, namespace) {
		p.enqueueFor(namespace)
		dispatch(p.limiter())
	}
}

func (p *poll) dequeue() {
	for _, namespace := range p.queuedFor {
		p.limiter().Waiting.Remove(namespace, p)
	}
	p.queuedFor = nil
}

func dispatch(l *queue.Limiter[*poll]) {
	for namespace, p := range l.Start {
		p.dequeue()
		p.fly(func() {
			l.Done(namespace)
			dispatch(l)
		})
	}
}
