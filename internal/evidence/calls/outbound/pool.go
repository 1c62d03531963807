package outbound

import (
	"context"
	"sync"
	"time"

	"gate.sh/controller/pkg/queue"
)

// maxWait keeps an open gate from standing on an old response while its next call waits for ever.
const maxWait = time.Minute

// pool bounds the calls in flight. A call waits until its channel is closed.
type pool struct {
	mu    sync.Mutex
	calls queue.Limiter[chan struct{}]
}

func newPool(all, perNamespace int) *pool {
	return &pool{calls: queue.Limiter[chan struct{}]{Slots: all, PerNamespace: perNamespace}}
}

func (p *pool) enter(ctx context.Context, namespace string) (leave func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxWait, refusal("not sent: too many other calls were in flight for a minute"))
	defer cancel()
	turn := make(chan struct{})
	p.update(func() { p.calls.Waiting.Push(namespace, turn) })
	leave = func() {
		p.update(func() {
			if wasWaiting := p.calls.Waiting.Remove(namespace, turn); !wasWaiting {
				p.calls.Done(namespace)
			}
		})
	}
	select {
	case <-turn:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

// update makes a change, and starts the calls that then have a slot.
func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	for _, turn := range p.calls.Start {
		close(turn)
	}
}
