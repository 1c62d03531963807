package queue

// Signal tells one receiver that there is work. Notifications that come before it looks count as one.
type Signal chan struct{}

// NewSignal returns one that has not been notified.
func NewSignal() Signal { return make(Signal, 1) }

// Notify does not block.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
