package inspect

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

const (
	// A Snapshot is used for so long at most, since verdicts run out.
	snapshotLife = 5 * time.Second
	// ChangePause is what a reader should leave between two looks at a fleet that keeps changing.
	ChangePause = 200 * time.Millisecond
)

// Fleet answers from watches, so that asking again costs no request. It starts a watch when one is first needed.
type Fleet struct {
	namespace string

	// mu is held while a Snapshot is read.
	mu       sync.Mutex
	watches  *watches
	snapshot *Snapshot

	// changeMu is apart, since the caches' callbacks may come while mu is held.
	changeMu sync.Mutex
	changed  chan struct{}
	isStale  bool
}

// NewFleet takes the namespace that is always watched, or "" for all. Call Run.
func NewFleet(config *rest.Config, contexts Contexts, namespace string) (*Fleet, error) {
	f := &Fleet{namespace: namespace, changed: make(chan struct{})}
	f.watches = &watches{contexts: contexts, caches: map[string]*informers.Cache{}, all: map[watchKey]*watch{}, options: informers.Options{
		Logger: slog.New(slog.DiscardHandler), Silence: 2 * time.Minute,
		OnChange: func(kind schema.GroupVersionKind, _, _ *object.Object) { f.notify(kind) },
		OnReset:  func(kind schema.GroupVersionKind, _ string) { f.notify(kind) },
	}}
	return f, f.watches.connect("", config)
}

func (f *Fleet) notify(kind schema.GroupVersionKind) {
	f.changeMu.Lock()
	defer f.changeMu.Unlock()
	f.isStale = f.isStale || kind.Kind != v1alpha1.GateRecordKind
	close(f.changed)
	f.changed = make(chan struct{})
}

// Changed is closed at the next change. Get it before a Read.
func (f *Fleet) Changed() <-chan struct{} {
	f.changeMu.Lock()
	defer f.changeMu.Unlock()
	return f.changed
}

// Read lends the present Snapshot, to one caller at a time.
func (f *Fleet) Read(read func(*Snapshot)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changeMu.Lock()
	isStale := f.isStale
	f.isStale = false
	f.changeMu.Unlock()
	if isStale || f.snapshot == nil || time.Since(f.snapshot.Now) >= snapshotLife {
		f.snapshot = &Snapshot{Finder: newFinder(f.watches), Now: time.Now(), watches: f.watches, scopes: map[string]*Scope{}}
	}
	read(f.snapshot)
}

// Retry is for when a person asks again: they may have been given a permission since.
func (f *Fleet) Retry() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watches.tidy(shortPause)
}

// Run decodes changes as they come, so that no reader meets thousands at once. When ctx ends, it stops all watches.
func (f *Fleet) Run(ctx context.Context) {
	for ctx.Err() == nil {
		changed := f.Changed()
		f.Read(func(s *Snapshot) {
			s.Scope(ctx, f.namespace)
			f.watches.tidy(longPause)
		})
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		case <-changed:
			time.Sleep(ChangePause)
		}
	}
	f.Read(func(*Snapshot) { f.watches.close() })
}
