package status

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

const (
	// soakSteps is how many parts a soak is saved in. With its start and one refusal before that, it makes 20 writes.
	soakSteps = 18
	// overslept is how late a timer must be to show that the process stood still, and so saw nothing.
	overslept = 2 * time.Second
)

// soak is the clock of one that is under way.
type soak struct {
	observed time.Duration
	running  bool
	// While it runs, the time from since counts, but none after due: going further takes another verdict.
	since, due time.Time
}

// storedSoak is where a new owner goes on from. It is nil if there is nothing to go on from.
func storedSoak(s *v1alpha1.Soak) *soak {
	if s == nil {
		return nil
	}
	observed, _ := v1alpha1.Duration(s.Observed).Parse() // what is unreadable is none
	return &soak{observed: observed}
}

// tick counts the time up to an evaluation.
func (s *soak) tick(in Input) {
	if s == nil || !s.running {
		return
	}
	now, late := in.Now, max(0, in.Now.Sub(s.due))
	if late <= in.Waited+overslept && !in.PausedUntil.After(s.since) {
		s.observed += max(0, now.Sub(s.since)-late)
	}
	s.since, s.due = now, times.Latest(s.due, now)
}

func soakStep(length time.Duration) time.Duration {
	return (length / soakSteps).Truncate(time.Second) + min(length%(soakSteps*time.Second), 1)*time.Second
}

// timeSoak starts, stops or drops the soak's clock by a verdict. calling means that it only waits for a call.
func (t *Tracker) timeSoak(in Input, v *evaluator.Verdict, calling bool, step *Step) {
	switch {
	case v.Pacing.Soak == 0, v.Imposed(), v.Result < truth.Pending, t.wasOpen(in, v), v.Result == truth.Pending && t.soak == nil:
		t.soak = nil
		return
	case t.soak == nil:
		t.soak = &soak{}
	}
	s := t.soak
	s.running = v.Hold == evaluator.NotHeld && (v.Result == truth.True || s.running && calling && !v.Tolerating)
	s.since, s.due = in.Now, in.Now
	if size := soakStep(v.Pacing.Soak); s.running && s.observed < v.Pacing.Soak {
		s.due = in.Now.Add(min(size-s.observed%size, v.Pacing.Soak-s.observed))
		step.wakeBy(s.due)
	}
}

// Unobserved notes that the evidence that the last verdict waits for will not be looked at for a while.
func (t *Tracker) Unobserved() {
	if t.soak != nil {
		t.soak.running = false
	}
}

func (s *soak) done(length time.Duration) bool {
	return length == 0 || s != nil && s.observed >= length
}

// saved is the soak for status. It differs from the stored one only after a step, a stop or a start.
func (s *soak) saved(stored *v1alpha1.Soak, length time.Duration, now time.Time) *v1alpha1.Soak {
	if s == nil {
		return nil
	}
	next := &v1alpha1.Soak{Observed: string(v1alpha1.NewDuration(s.observed.Truncate(soakStep(length))))}
	switch {
	case !s.running:
	case stored != nil && stored.Observed == next.Observed && stored.ExpectedEnd != nil:
		next.ExpectedEnd = stored.ExpectedEnd
	default:
		next.ExpectedEnd = v1alpha1.NewTime(now.Add(max(0, length-s.observed)).Round(time.Second))
	}
	return next
}
