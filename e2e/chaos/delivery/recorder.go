package delivery

import (
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"gate.sh/controller/internal/testing/testenv"
)

// history is all that was stored in both clusters, oldest first, and all that the notifier has sent.
type history struct {
	versions      []version
	notifications []notification
}

type notification struct {
	id, event string
	release
}

// release is a revision at a stage.
type release struct {
	key      key
	revision string
}

type object struct {
	kind kind
	key  key
}

// recorder keeps the history.
type recorder struct {
	mu     sync.Mutex // protects the rest
	all    history
	newest map[object]version
	// released has the revisions of the Pods that have stopped waiting.
	released map[release]bool
	err      error
}

func (r *recorder) add(stored testenv.Stored) {
	v, ok, err := decode(stored)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errors.Join(r.err, err)
	if ok && err == nil {
		v.seen = time.Now()
		r.all.versions = append(r.all.versions, v)
		r.newest[object{v.kind, v.key}] = v
		if v.kind == pods {
			r.released[release{v.key, v.revision}] = true
		}
	}
}

// ServeHTTP receives CloudEvents.
func (r *recorder) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var event struct{ ID, Type, Source, Subject string }
	if json.NewDecoder(request.Body).Decode(&event) != nil {
		return // its sender was killed
	}
	gate := key{path.Base(path.Dir(path.Dir(event.Source))), path.Base(event.Source)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.notifications = append(r.all.notifications, notification{event.ID, strings.TrimPrefix(event.Type, "sh.gate."), release{gate, event.Subject}})
}

func (r *recorder) latest(kind kind, s stage) version {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.newest[object{kind, s.key}]
}

func (r *recorder) hasReleasedPod(of release) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.released[of]
}

func (r *recorder) history() (history, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return history{slices.Clip(r.all.versions), slices.Clip(r.all.notifications)}, r.err
}
