package promql

import "gate.sh/controller/pkg/queue"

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
	l := p.limiter()
	p.queued = true
	for namespace := range p.namespaces {
		l.Waiting.Push(namespace, p)
	}
	dispatch(l)
}

func dispatch(l *queue.Limiter[*poll]) {
	for namespace, p := range l.Start {
		p.queued = false
		for other := range p.namespaces {
			l.Waiting.Remove(other, p)
		}
		p.send(func() {
			l.Done(namespace)
			dispatch(l)
		})
	}
}
