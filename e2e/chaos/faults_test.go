package chaos

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"time"

	"gate.sh/controller/internal/testing/testenv"
)

const leaseDuration, renewDeadline = 3 * time.Second, 2 * time.Second

var chaosFlags = []string{
	"--stale-after=" + staleAfter.String(), "--external-allow=127.0.0.0/8", "--release-pods",
	"--leader-election-lease-duration=" + leaseDuration.String(), "--leader-election-renew-deadline=" + renewDeadline.String(), "--leader-election-retry-period=300ms",
}

// storm is what a fault acts on.
type storm struct {
	*fleet
	workload *workload
	rand     *rand.Rand
	// link leads to the remote cluster.
	link *testenv.Proxy
}

func (s *storm) victim() *replica { return s.replicas[s.rand.IntN(len(s.replicas))] }

func (s *storm) sleep(least, most time.Duration) {
	time.Sleep(least + time.Duration(s.rand.Int64N(int64(most-least))))
}

type fault struct {
	name string
	// weight is low for the slow faults.
	weight int
	inject func(*storm)
}

var faults = []fault{
	{"graceful restart", 6, func(s *storm) {
		s.remove(s.victim(), (*replica).Stop)
		s.join()
	}},
	{"kill -9", 4, func(s *storm) {
		s.remove(s.victim(), (*replica).Kill)
		s.join()
	}},
	{"pause", 3, func(s *storm) {
		r := s.victim()
		must(s.tb, r.Signal(syscall.SIGSTOP))
		end := r.blinded(0)
		s.sleep(leaseDuration, leaseDuration+1500*time.Millisecond)
		end()
		must(s.tb, r.Signal(syscall.SIGCONT))
	}},
	{"network cut", 4, func(s *storm) {
		r := s.victim()
		must(s.tb, r.proxy.Cut())
		end := r.blinded(noticeAllowance)
		s.sleep(200*time.Millisecond, leaseDuration+1500*time.Millisecond)
		end()
		must(s.tb, r.proxy.Restore())
	}},
	{"expired watches", 6, func(s *storm) { s.victim().proxy.ExpireWatches(testenv.AnyRequest) }},
	{"scaling", 6, func(s *storm) {
		if up := s.rand.IntN(2) == 0; len(s.replicas) == 2 || up && len(s.replicas) < 4 {
			s.join()
		} else {
			s.remove(s.victim(), (*replica).Stop)
		}
	}},
	{"API server restart", 1, func(s *storm) {
		// A write that fails halfway would leave the model unsure of its own inputs.
		s.workload.writing.Lock()
		defer s.workload.writing.Unlock()
		must(s.tb, s.RestartAPIServer(s.tb.Context()))
	}},
	{"silent watches", 2, (*storm).silence},
	{"429 storm", 2, func(s *storm) {
		r := s.victim()
		defer r.proxy.Throttle(testenv.AnyRequest, 1+s.rand.IntN(2))()
		defer r.blinded(noticeAllowance)()
		s.sleep(500*time.Millisecond, 3*time.Second)
	}},
	{"failing kinds", 1, func(s *storm) {
		s.startSoaks()
		// Gates can still be written meanwhile, so a closing in place of a hold would show.
		r := s.victim()
		defer r.proxy.Fail(aboutConfigMaps, http.StatusServiceUnavailable)()
		defer r.proxy.Fail(testenv.PathContains("/secrets"), http.StatusServiceUnavailable)()
		defer r.blinded(noticeAllowance)()
		s.sleep(staleAfter/4, staleAfter/3) // long enough for the holds to be written
	}},
	{"revoked rights", 1, func(s *storm) {
		defer s.workload.begin(&s.workload.revocations)()
		r := s.victim()
		defer r.proxy.Fail(aboutConfigMaps, http.StatusForbidden)()
		defer r.blinded(noticeAllowance)()
		s.sleep(time.Second, 15*time.Second)
	}},
	{"remote cluster cut off", 3, func(s *storm) {
		must(s.tb, s.link.Cut())
		s.sleep(200*time.Millisecond, 3*time.Second)
		must(s.tb, s.link.Restore())
	}},
	{"remote cluster failing", 2, func(s *storm) {
		// It goes on during the next faults, at times until the holds run out.
		lasts := []time.Duration{2 * time.Second, 5 * time.Second, 10 * time.Second, staleAfter + 5*time.Second}[s.rand.IntN(4)]
		code := []int{0, http.StatusUnauthorized, http.StatusForbidden, http.StatusServiceUnavailable}[s.rand.IntN(4)]
		time.AfterFunc(lasts, s.link.Fail(testenv.AnyRequest, code))
	}},
	{"silent remote watches", 1, func(s *storm) { s.link.Silence(testenv.AnyRequest) }},
	{"change of layout", 1, func(s *storm) {
		s.shardBy = map[string]string{"name": "namespace", "namespace": "name"}[s.shardBy]
		others := slices.DeleteFunc([]int{1, 3, 4, 6, 8}, func(n int) bool { return n == s.shards })
		s.shards = others[s.rand.IntN(len(others))]
		for _, old := range slices.Clone(s.replicas) {
			s.join()
			s.remove(old, (*replica).Stop)
		}
	}},
}

var aboutConfigMaps = testenv.PathContains("/configmaps")

// silence lasts until the replica gives the watches up. Meanwhile, gates are tempted to go by what those show.
func (s *storm) silence() {
	r := s.victim()
	end, endForReplica := s.workload.begin(&s.workload.silences), r.silenced()
	lasts := r.proxy.Silence([]testenv.Match{testenv.AnyRequest, aboutConfigMaps}[s.rand.IntN(2)])
	go func() {
		defer end()
		defer endForReplica()
		for lasts() && s.tb.Context().Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	must(s.tb, s.workload.duplicate(s.tb.Context()))
	// Later faults would often end the watches first.
	if s.rand.IntN(3) == 0 {
		s.sleep(2*time.Second, 3*time.Second)
		s.calm()
	}
}

func (s *storm) startSoaks() {
	s.workload.writing.Lock()
	defer s.workload.writing.Unlock()
	must(s.tb, s.workload.releases.startSoaks(s.tb.Context()))
}

// calm stops the changes until the gates have converged.
func (s *storm) calm() {
	s.workload.writing.Lock()
	defer s.workload.writing.Unlock()
	if err := s.workload.delivery.Check(s.tb.Context()); err != nil {
		s.tb.Error(err)
	}
	eventually(s.tb.Context(), s.workload.converged) // if they do not, the check names the gates
	h, _ := s.history()
	for _, v := range check(h).violations {
		s.tb.Errorf("%s %s, at resourceVersion %d:\n%s", v.gate, v.invariant, v.rv, h.around(v))
	}
}

// history adds to the recorder's who can have observed for the gates that soak.
func (s *storm) history() (h history, gaps int) {
	h, gaps = s.workload.history()
	h.shifts = map[string][]shift{}
	for i := range soakerCount {
		name := soakerName(i)
		for replica, a := range s.attendances {
			h.shifts[name] = append(h.shifts[name], a.shifts(replica, name)...)
		}
	}
	return h, gaps
}

// plan has each fault once, so that a short run meets them all, and then draws them by weight.
func plan(r *rand.Rand, n int) []fault {
	planned := slices.Clone(faults)
	r.Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	var deck []fault
	for _, f := range faults {
		deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
	}
	for len(planned) < n {
		planned = append(planned, deck[r.IntN(len(deck))])
	}
	return planned[:n]
}
