package delivery

import (
	"context"
	"fmt"
	"time"
)

// Change does one random thing to one service. Most changes help its release along.
func (w *Workload) Change(ctx context.Context) {
	s := services[w.rand.IntN(len(services))]
	if w.rand.IntN(3) == 0 {
		w.interfere(ctx, s)
		return
	}
	if first := w.latest(gates, s.first()); first.gate.opening != "" && w.rand.IntN(5) == 0 || w.latest(checks, s.first()).failed == first.revision {
		w.push(ctx, s)
	}
	for _, stage := range s.stages() {
		if w.rand.IntN(4) > 0 {
			w.help(ctx, stage)
		}
	}
}

// push gives the first stage a new revision.
func (w *Workload) push(ctx context.Context, s service) (revision string) {
	w.pushed[s.Name]++
	revision = fmt.Sprint("v", w.pushed[s.Name])
	w.promote(ctx, s.first(), revision)
	return revision
}

// help does the next thing that a stage needs from people.
func (w *Workload) help(ctx context.Context, s stage) {
	v, checked := w.latest(gates, s), w.latest(checks, s)
	switch g := v.gate; {
	case g.observed != g.generation:
	case g.override != nil:
		w.resume(ctx, s)
	case g.paused && g.latest != "":
		w.followAgain(ctx, s, v)
	case v.revision == "", checked.failed == v.revision:
	case checked.revision != v.revision:
		w.report(ctx, s, "passed", v.revision)
	case g.asks:
		w.decide(ctx, s, g, "Approved", v.revision)
	}
}

func (w *Workload) interfere(ctx context.Context, service service) {
	s := service.stages()[w.rand.IntN(len(service.stages()))]
	// recent may be one that no stage has yet.
	recent := fmt.Sprint("v", max(0, w.pushed[service.Name]+1-w.rand.IntN(7)))
	current := w.latest(gates, s).revision
	lasts := time.Duration(w.rand.IntN(4)) * time.Second
	switch draw := w.rand.IntN(12); {
	case draw == 0:
		w.override(ctx, s, "Closed", "", lasts)
	case draw == 1:
		w.override(ctx, s, "Opened", []string{current, recent, ""}[w.rand.IntN(3)], lasts)
	case draw == 2:
		w.report(ctx, s, "passed", "none") // starts a grace period
	case draw < 5 && current != "":
		w.report(ctx, s, "failed", current)
	case draw == 5:
		w.startPod(ctx, service.last(), recent)
	case !s.deploys:
	case draw == 6:
		w.editClass(ctx, s, 15*time.Second+lasts)
	case draw == 7 && s.approved:
		w.decide(ctx, s, w.latest(gates, s).gate, "Rejected", recent)
	case draw < 10:
		w.deploy(ctx, s, service.image(recent))
	default:
		// A rollback, or a revision that jumps the queue. All but the earlier stage is in its favour.
		w.promote(ctx, s, recent)
		w.report(ctx, s, "passed", recent)
	}
}
