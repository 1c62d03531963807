package chaos

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"gate.sh/controller/e2e/chaos/delivery"
)

const (
	targetCount, gateCount = 24, 60
	pairCount, toggleCount = 8, 12
	// The first targets, switches and gates are never changed, and those gates read only each other and those inputs.
	stillTargets, stillToggles, stillGates = 8, namespaces, 12
	changeInterval                         = 120 * time.Millisecond
)

// workload changes inputs and specs at random.
type workload struct {
	*recorder
	rand     *rand.Rand
	releases *releases
	delivery *delivery.Workload
	changes  int
	// writing is held during each change.
	writing sync.Mutex
}

func (w *workload) create(ctx context.Context) error {
	for sort, count := range map[string]int{target: targetCount, twin: pairCount, holder: pairCount, toggle: toggleCount} {
		for i := range count {
			if err := w.putInput(ctx, nameOf(sort, i), i%5 != 0); err != nil {
				return err
			}
		}
	}
	for i := range gateCount {
		if _, err := w.putGate(ctx, nameOf(gate, i), w.rules(i)); err != nil {
			return err
		}
	}
	return w.releases.create(ctx)
}

// rules draws a spec for gate i. It reads only earlier gates, so that there is no cycle, and only
// one sort of input, because watches of different kinds are not ordered with each other.
func (w *workload) rules(i int) rules {
	r := rules{any: w.rand.IntN(2) == 0, count: 1, delay: time.Hour}
	if w.rand.IntN(2) == 0 {
		r.count, r.delay = 2+w.rand.Int64N(2), time.Second
	}
	// pick draws one of the first n of a sort that is in the gate's namespace.
	pick := func(sort string, n int) string {
		return nameOf(sort, i%namespaces+namespaces*w.rand.IntN((n-i%namespaces+namespaces-1)/namespaces))
	}
	sort, choices := target, targetCount
	switch draw := w.rand.IntN(10); {
	case i < stillToggles: // nothing can excuse the closing of these
		r.inputs, r.delay = []string{pick(toggle, stillToggles)}, time.Second
	case draw < 2:
		sort, choices = gate, i
	case i < stillGates:
		choices = stillTargets
	case draw == 2:
		r.inputs, r.latch = []string{pick(target, targetCount)}, true
	case draw == 3:
		r.inputs, r.latch, r.posts = []string{pick(twin, pairCount)}, w.rand.IntN(2) == 0, w.rand.IntN(2) == 0
	case draw == 4:
		r.inputs, r.delay = []string{pick(toggle, toggleCount)}, time.Second
	case draw == 5:
		from := time.Now().Add(time.Duration(1+w.rand.IntN(4)) * time.Second)
		r.inputs = []string{windowName(from, [...]time.Time{{}, from.Add(4 * time.Second)}[w.rand.IntN(2)])}
	}
	if r.inputs == nil {
		for range 1 + w.rand.IntN(2) {
			r.inputs = append(r.inputs, pick(sort, choices))
		}
	}
	return r
}

// run makes changes until stop is closed.
func (w *workload) run(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(changeInterval):
		}
		if err := w.change(ctx); err != nil {
			return err
		}
	}
}

func (w *workload) change(ctx context.Context) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.changes++
	if w.changes%2 == 0 {
		w.delivery.Change(ctx)
	}
	if err := w.releases.change(ctx); err != nil {
		return err
	}
	name, flips := nameOf(target, stillTargets+w.rand.IntN(targetCount-stillTargets)), 1
	switch w.rand.IntN(10) {
	case 0, 1:
		i := stillGates + w.rand.IntN(gateCount-stillGates)
		_, err := w.putGate(ctx, nameOf(gate, i), w.rules(i))
		return err
	case 2:
		name = nameOf(twin, w.rand.IntN(pairCount))
	case 3:
		name = nameOf(toggle, stillToggles+w.rand.IntN(toggleCount-stillToggles))
	}
	if w.rand.IntN(6) == 0 {
		flips += 1 + w.rand.IntN(2) // back to back, to race with the status writes
	}
	for range flips {
		if err := w.putInput(ctx, name, !w.latest(name).on); err != nil {
			return err
		}
	}
	return nil
}

// duplicate gives each holder's value to its twin, and then has a gate latch and post if the holder is unique.
func (w *workload) duplicate(ctx context.Context) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	for i := range pairCount {
		if err := w.putInput(ctx, nameOf(twin, i), false); err != nil {
			return err
		}
		r := rules{inputs: []string{nameOf(twin, i)}, count: 1, delay: time.Hour, latch: true, posts: true}
		if _, err := w.putGate(ctx, nameOf(gate, gateCount-3*namespaces+i), r); err != nil {
			return err
		}
	}
	return nil
}
