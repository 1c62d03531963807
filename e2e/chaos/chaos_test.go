package chaos

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"gate.sh/controller/e2e/chaos/delivery"
)

// calmEvery is how many faults come between two checks. A restart would hide what a replica has missed before it.
const calmEvery = 25

func TestChaos(t *testing.T) {
	seed, count := setting(t, "CHAOS_SEED", 1), setting(t, "CHAOS_FAULTS", len(faults))
	t.Logf("CHAOS_SEED=%d CHAOS_FAULTS=%d", seed, count)
	f := newFleet(t, chaosFlags...)
	// A stream each, so that the faults do not depend on how many changes fit between them.
	w := &workload{recorder: record(t, f.Config), rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	w.releases = &releases{recorder: w.recorder, rand: rand.New(rand.NewPCG(uint64(seed), 3))}
	remote, link := f.startRemote()
	var err error
	w.delivery, err = delivery.New(t.Context(), delivery.Clusters{Local: f.Cluster, Remote: remote, Link: link.Config}, rand.New(rand.NewPCG(uint64(seed), 4)))
	must(t, err)
	t.Cleanup(func() { must(t, w.delivery.Wait()) })
	s := &storm{fleet: f, workload: w, rand: rand.New(rand.NewPCG(uint64(seed), 2)), link: link}
	must(t, w.create(t.Context()))
	for range 3 {
		f.join()
	}
	f.settle()
	must(t, w.delivery.Start(t.Context()))
	if !eventually(t.Context(), w.converged) {
		t.Fatal("the gates did not converge before the first fault")
	}

	began, stop, stopped := time.Now(), make(chan struct{}), make(chan error, 1)
	go func() { stopped <- w.run(t.Context(), stop) }()
	stopChanges := sync.OnceFunc(func() {
		close(stop)
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	defer stopChanges()
	injected := map[string]int{}
	for i, fault := range plan(s.rand, count) {
		t.Logf("%s fault %d: %s", time.Now().Format(clock), i+1, fault.name)
		fault.inject(s)
		injected[fault.name]++
		// Often too short to recover, so that faults pile up.
		s.sleep(100*time.Millisecond, 1500*time.Millisecond)
		if (i+1)%calmEvery == 0 {
			s.calm()
		}
		if t.Failed() {
			return
		}
	}
	stopChanges()

	calm := time.Now()
	s.calm()
	convergedIn := time.Since(calm)

	h, gaps := s.history()
	found := check(h)
	t.Logf("%d faults in %s: %v", count, calm.Sub(began).Round(time.Second), injected)
	t.Logf("%d versions, %d openings (%d raced), %d closings (%d excused), %d latches, %d POSTs, %d violations; %d watch gaps, in which %d gates changed; converged in %s",
		len(h.versions), found.openings, found.raced, found.closings, found.excusedClosings, found.latches, len(h.posts), len(found.violations), gaps, len(h.unseen), convergedIn.Round(100*time.Millisecond))
	if count >= len(faults) && min(found.openings, found.closings, found.latches) == 0 {
		t.Error("the run proves nothing: gates did not open, close and latch")
	}
	t.Logf("%d soaks passed a revision (%d handed over, %d stood still), %d were for one that had passed, %d restarted, %d superseded; %d revisions passed downstream",
		found.passes, found.handedOver, found.stoodStill, found.returns, found.restarts, found.superseded, found.followed)
	if count >= len(faults) && min(found.handedOver, found.stoodStill, found.restarts, found.superseded, found.followed) == 0 {
		t.Error("the run proves nothing: soaks did not restart on breaks and promotions, outlast handovers and outages, and open gates downstream")
	}
	summary, complete := w.delivery.Summary()
	t.Log("releases:", summary)
	// A short run may have no rollback, and proves something all the same: each calm needs a release to get through.
	if count >= 4*calmEvery && !complete {
		t.Error("the run proves nothing: releases did not pass, get overridden, roll back and deploy")
	}
	f.settle()
	for !t.Failed() && len(f.replicas) > 0 {
		f.remove(f.replicas[0], (*replica).Stop)
	}
}

func setting(t *testing.T, name string, fallback int) int {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		t.Fatalf("%s is %q: want a whole number, 0 or more", name, text)
	}
	return n
}
