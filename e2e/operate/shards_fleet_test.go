package operate

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/testing/testenv"
)

const (
	leaseDuration = 6 * time.Second
	leaseRetry    = 500 * time.Millisecond
)

var (
	aboutLeases    = testenv.PathContains("/leases")
	loggedIdentity = regexp.MustCompile(`"identity":"([^"]+)"`)
)

// replica is a controller behind a proxy of its own. It signs its calls with its token.
type replica struct {
	*Controller
	proxy           *testenv.Proxy
	identity, token string
}

// fleet is the replicas of one election, whose Leases are in the sandbox's namespace.
type fleet struct {
	*Sandbox
	// layout and flags apply to the replicas that join from now on.
	layout shard.Layout
	flags  []string

	replicas []*replica // all that ever joined
	leases   *leaseLog
	called   *Endpoint
}

func newFleet(s *Sandbox, shards int) *fleet {
	return &fleet{Sandbox: s, layout: shard.Layout{Shards: shards, By: shard.ByName}, leases: logLeases(s), called: s.Endpoint(Answer(200, ""))}
}

// join starts a replica, and waits until it is ready.
func (f *fleet) join() *replica {
	f.T.Helper()
	r := &replica{proxy: f.Proxy(), token: fmt.Sprint("replica-", len(f.replicas))}
	r.Controller = f.Launch(r.proxy.Kubeconfig, []string{"REPLICA=" + r.token}, append([]string{
		"--leader-elect", "--leader-election-namespace=" + f.NS,
		"--leader-election-lease-duration=" + leaseDuration.String(),
		"--leader-election-renew-deadline=4s",
		"--leader-election-retry-period=" + leaseRetry.String(),
		fmt.Sprint("--shards=", f.layout.Shards), fmt.Sprint("--shard-by=", f.layout.By),
		CallsToLoopback, "--external-token-env=REPLICA=127.0.0.1",
	}, f.flags...)...)
	Eventually(f.T, r.Ready)
	Eventually(f.T, func() error {
		match := loggedIdentity.FindStringSubmatch(r.Logs())
		if match == nil {
			return errors.New("the replica has not logged its identity")
		}
		r.identity = match[1]
		return nil
	})
	f.replicas = append(f.replicas, r)
	return r
}

func shardLease(layout shard.Layout, index int) string {
	return fmt.Sprintf("gate-controller-%d-by-%s-%d", layout.Shards, layout.By, index)
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

// holders maps the names of the Leases with a role to their holders.
func (f *fleet) holders(role string) (map[string]string, error) {
	list, err := f.Client.CoordinationV1().Leases(f.NS).
		List(f.T.Context(), metav1.ListOptions{LabelSelector: "gate.sh/election=gate-controller,gate.sh/role=" + role})
	if err != nil {
		return nil, err
	}
	holders := map[string]string{}
	for _, lease := range list.Items {
		holders[lease.Name] = holderOf(&lease)
	}
	return holders, nil
}

// waitBalanced waits until the given replicas are the only members, hold every shard between them,
// differ by one shard at most, and say so in their metrics. It returns the owner of each shard.
func (f *fleet) waitBalanced(live ...*replica) []*replica {
	f.T.Helper()
	owners := make([]*replica, f.layout.Shards)
	Eventually(f.T, func() error {
		members, membersErr := f.holders("member")
		shards, shardsErr := f.holders("shard")
		if err := errors.Join(membersErr, shardsErr); err != nil {
			return err
		}
		loads, identities := make([]int, len(live)), make([]string, len(live))
		for i, r := range live {
			identities[i] = r.identity
		}
		slices.Sort(identities)
		if got := slices.Sorted(maps.Values(members)); !slices.Equal(got, identities) {
			return fmt.Errorf("the members are %v, want %v", got, identities)
		}
		for index := range owners {
			i := slices.IndexFunc(live, func(r *replica) bool { return r.identity == shards[shardLease(f.layout, index)] })
			if i < 0 {
				return fmt.Errorf("none of %v holds shard %d: %v", identities, index, shards)
			}
			owners[index] = live[i]
			loads[i]++
			for _, r := range live {
				if owned, _ := r.Metric(f.T, "gate_shard_owned", fmt.Sprintf("shard=%q", strconv.Itoa(index))); (owned == 1) != (r == live[i]) {
					return fmt.Errorf("%s has gate_shard_owned = %v for shard %d: %v", r.identity, owned, index, shards)
				}
			}
		}
		return Expect(slices.Max(loads)-slices.Min(loads) <= 1, "the replicas hold %v shards", loads)
	})
	return owners
}

func (f *fleet) handovers(r *replica, event string) int {
	f.T.Helper()
	sum, _ := r.Metric(f.T, "gate_shard_handovers_total", fmt.Sprintf("event=%q", event))
	return int(sum)
}

// lapsed tells whether a replica has lost a Lease, as it may on a busy machine. Shards then move
// for reasons that the test did not choose.
func (f *fleet) lapsed(live ...*replica) bool {
	f.T.Helper()
	return slices.ContainsFunc(live, func(r *replica) bool { return f.handovers(r, "lost") > 0 })
}

// nameIn returns a name that puts a Gate in the given shard.
func (f *fleet) nameIn(index int, prefix string) string {
	for n := 0; ; n++ {
		name := fmt.Sprintf("%s-%d", prefix, n)
		if f.layout.Of(types.NamespacedName{Namespace: f.NS, Name: name}) == index {
			return name
		}
	}
}

// outlastInEveryShard gives each owner time to make the calls and writes that it is going to.
func (f *fleet) outlastInEveryShard() {
	f.T.Helper()
	var names []string
	for index := range f.layout.Shards {
		names = append(names, f.nameIn(index, MarkerName()))
	}
	f.Outlast(time.Second, names...)
}

// probes are gates in every shard: some that follow one lamp, and some whose inputs never change.
type probes struct {
	fleet    *fleet
	lamp     Lamp
	lit      bool
	reacting []Gate
	steady   []Gate
}

// shardKinds gives the steady gate of each shard a kind that no other gate reads.
var shardKinds = []string{"ReplicationController", "LimitRange", "ResourceQuota", "PodTemplate"}

func (f *fleet) probes() *probes {
	f.T.Helper()
	p := &probes{fleet: f, lamp: f.Lamp("switch", Lit), lit: true}
	for index := range f.layout.Shards {
		caller := f.nameIn(index, "caller")
		follower := f.nameIn((index+1)%f.layout.Shards, fmt.Sprint("follower-", index))
		p.reacting = append(p.reacting,
			f.Gate(caller, OnLamp("switch")+Calling(f.called.Call("c", "/"+caller, "token: $REPLICA"))),
			f.Gate(follower, On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: `+caller+`}`, `{matchCondition: {type: Opened}}`)))
		p.steady = append(p.steady,
			f.Gate(f.nameIn(index, "steady"), On(`{apiVersion: v1, kind: `+shardKinds[index]+`}`, `{atMost: {count: 0}}`)))
	}
	for _, g := range slices.Concat(p.reacting, p.steady) {
		g.WaitOpened()
	}
	return p
}

// flip switches the lamp, and waits for the gates of every shard to follow.
func (p *probes) flip() {
	p.fleet.T.Helper()
	p.lit = !p.lit
	state, reason := Dark, NotMet
	if p.lit {
		state, reason = Lit, Met
	}
	p.lamp.Set(state)
	for _, g := range p.reacting {
		g.WaitReason(reason)
	}
}

// waitWatchesFollow waits until each shard's own kind is watched by its owner and nobody else.
func (p *probes) waitWatchesFollow(live ...*replica) {
	p.fleet.T.Helper()
	Eventually(p.fleet.T, func() error {
		for index, owner := range p.fleet.waitBalanced(live...) {
			for _, r := range live {
				open := r.proxy.Watches(testenv.PathContains("/" + strings.ToLower(shardKinds[index]) + "s"))
				if (len(open) > 0) != (r == owner) {
					return fmt.Errorf("%s owns shard %d, and %s has the watches %v", owner.token, index, r.token, open)
				}
			}
		}
		return nil
	})
}

func (p *probes) assertSteady() {
	p.fleet.T.Helper()
	for _, g := range p.steady {
		g.AssertNeverClosedAgain()
	}
}

func (f *fleet) statusWrites() (writes []string) {
	for _, r := range f.replicas {
		for _, request := range r.proxy.Requests(IsStatusWrite) {
			if !AboutMarkers(request) {
				writes = append(writes, r.token+" "+request.Path+" "+request.Body)
			}
		}
	}
	return writes
}
