package shard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// cleanupTimeout bounds the requests that tidy up, which expiry makes up for.
const cleanupTimeout = 2 * time.Second

// Options configure an Elector.
type Options struct {
	Layout  Layout
	Config  *rest.Config
	Logger  *slog.Logger
	Metrics *metrics.Metrics
	// Namespace has the Leases, whose names start with ID.
	Namespace, ID string
	// A holder renews every RetryPeriod, and stops acting RenewDeadline after its last renewal.
	// Others take over LeaseDuration after it.
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// Elector gets this replica its share of the shards.
type Elector struct {
	Options
	identity, memberName string
	client               coordinationclient.LeaseInterface
	observer             observer
	changed              chan struct{}
	joined               atomic.Bool
	countHandover        func(int, metrics.HandoverEvent)

	// Owned by Run.
	campaigns map[int]*campaignHandle
	// settled is when members that were cut off along with this replica have had time to renew.
	// It is zero while the Leases are out of sight.
	settled   time.Time
	nextSweep time.Time
}

type campaignHandle struct {
	cancel context.CancelFunc
	done   atomic.Bool
}

// New returns an elector that does nothing until Run.
func New(opts Options) (*Elector, error) {
	// A dialer of its own gives Leases a connection of their own, which status writes cannot crowd.
	opts.Config = rest.CopyConfig(opts.Config)
	opts.Config.Dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	client, err := coordinationclient.NewForConfig(opts.Config)
	if err != nil {
		return nil, fmt.Errorf("creating the Lease client: %w", err)
	}
	host, _ := os.Hostname() // only for people to read
	suffix := rand.String(10)
	return &Elector{
		Options: opts, identity: host + "_" + suffix, memberName: opts.ID + "-member-" + suffix,
		client: client.Leases(opts.Namespace), changed: make(chan struct{}, 1), campaigns: map[int]*campaignHandle{},
		observer: observer{selector: labels.SelectorFromSet(labels.Set{electionLabel: opts.ID})}, countHandover: opts.Metrics.Shards(opts.Layout.Shards),
	}, nil
}

// Ready returns nil once the replica has become a member, even one that stands by.
func (e *Elector) Ready() error {
	if !e.joined.Load() {
		return errors.New("the member Lease is not written yet")
	}
	return nil
}

// Run calls serve for each shard that the replica wins. serve must return soon after its context
// ends, having stopped acting. When ctx ends, Run hands all shards on and returns.
func (e *Elector) Run(ctx context.Context, serve func(context.Context, *Term)) error {
	cache, err := informers.New(informers.Options{
		Config: e.Config, Logger: e.Logger, Silence: e.LeaseDuration,
		OnChange: func(schema.GroupVersionKind, *object.Object, *object.Object) { e.signal() },
		OnReset:  func(schema.GroupVersionKind, string) { e.signal() },
	})
	if err != nil {
		return err
	}
	defer cache.Close()
	e.observer.view = cache.View(informers.Query{Resource: leaseResource, Namespace: e.Namespace})
	e.Logger.Info("Joining", "identity", e.identity, "layout", e.Layout.String())

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { e.keepMembership(ctx) })
	ticker := time.NewTicker(e.tick())
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-e.changed:
		case <-ticker.C:
		}
		wanted, free, obsolete, ok := e.plan()
		if !ok {
			continue // what is held stays so for as long as it can be renewed
		}
		for index := range e.Layout.Shards {
			switch c := e.campaigns[index]; {
			case c != nil && !c.done.Load():
				if !wanted[index] {
					c.cancel()
				}
			case wanted[index] && free[index]:
				campaigning, cancel := context.WithCancel(ctx)
				c := &campaignHandle{cancel: cancel}
				e.campaigns[index] = c
				running.Go(func() {
					e.campaign(campaigning, index, serve)
					cancel()
					c.done.Store(true)
				})
			}
		}
		if now := time.Now(); len(obsolete) > 0 && now.After(e.nextSweep) {
			e.nextSweep = now.Add(e.LeaseDuration)
			running.Go(func() { e.sweep(ctx, obsolete) })
		}
	}
}

// plan says which shards should be ours, which could be won at the first try (the elector is slow
// to try again), and which Leases we should delete.
func (e *Elector) plan() (wanted, free []bool, obsolete []lease, ok bool) {
	now := time.Now()
	leases, ok := e.observer.look()
	if !ok {
		e.settled = time.Time{}
		return nil, nil, nil, false
	}
	if e.settled.IsZero() {
		e.settled = now.Add(2 * e.RetryPeriod)
	}
	var members []member
	for _, l := range leases {
		switch {
		case l.role() == roleMember && (!l.vacant(now) || now.Before(e.settled)):
			members = append(members, member{l.holder(), l.layout(), l.CreationTimestamp.Time})
		case l.vacant(now) && (l.role() == roleMember || l.layout() != e.Layout.String()):
			obsolete = append(obsolete, l)
		}
	}
	if leases[e.memberName].Lease != nil {
		e.joined.Store(true)
	}
	identities := eligible(members)
	if slices.Index(identities, e.identity) != 0 {
		obsolete = nil // one sweeper is enough
	}
	holders := make([]string, e.Layout.Shards)
	for index := range holders {
		l := leases[e.shardName(index)]
		if l.Lease != nil {
			holders[index] = l.holder()
		}
		free = append(free, l.vacant(now) || holders[index] == e.identity)
	}
	for _, owner := range assign(identities, holders) {
		wanted = append(wanted, owner == e.identity)
	}
	return wanted, free, obsolete, true
}

func (e *Elector) signal() {
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

func (e *Elector) tick() time.Duration { return e.RetryPeriod / 4 }

// requestTimeout leaves time for a second try before a term lapses.
func (e *Elector) requestTimeout() time.Duration { return e.RenewDeadline / 2 }

func (e *Elector) shardName(index int) string { return fmt.Sprintf("%s-%s-%d", e.ID, e.Layout, index) }

// statusVersion is part of a member's layout, so that releases which would misread each other's statuses never act
// side by side. Raise it for such a change, as for a new reason that makes a selected gate Unknown.
const statusVersion = "-v2"

func (e *Elector) metadata(name, role string) metav1.ObjectMeta {
	layout := e.Layout.String()
	if role == roleMember {
		layout += statusVersion
	}
	return metav1.ObjectMeta{
		Name: name, Labels: map[string]string{electionLabel: e.ID, roleLabel: role},
		Annotations: map[string]string{layoutAnnotation: layout},
	}
}

// store creates a Lease, or updates it if it has been read.
func (e *Elector) store(ctx context.Context, l *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, e.requestTimeout())
	defer cancel()
	if l.ResourceVersion == "" {
		return e.client.Create(ctx, l, metav1.CreateOptions{})
	}
	return e.client.Update(ctx, l, metav1.UpdateOptions{})
}
