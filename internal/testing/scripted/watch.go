package scripted

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	k8swatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// watch is the body of a response to a watch. The server's lock protects it.
type watch struct {
	server *Server
	name   string
	info   *request.RequestInfo
	ctx    context.Context
	// next is the first change in the history that has yet to be sent.
	next       int
	unread     bytes.Buffer
	withheldBy *fault
	// broken is what reading fails with once the watch has ended, if not io.EOF.
	broken error
	// due is when its client has asked it to end.
	due time.Time
}

func (s *Server) watch(r *http.Request, name string, info *request.RequestInfo) *http.Response {
	w := &watch{server: s, name: name, info: info, ctx: r.Context(), next: len(s.history)}
	if query := r.URL.Query(); query.Get("sendInitialEvents") == "true" {
		for _, c := range s.current(info) {
			w.unread.Write(encode(c))
		}
		w.unread.Write(encode(w.bookmark(map[string]string{metav1.InitialEventsAnnotationKey: "true"})))
	} else if version, err := strconv.Atoi(query.Get("resourceVersion")); err == nil {
		w.next = version - 1
	}
	seconds, _ := strconv.Atoi(r.URL.Query().Get("timeoutSeconds")) // ours always give it
	w.due = time.Now().Add(time.Duration(seconds) * time.Second)
	s.watches.Insert(w)
	return &http.Response{StatusCode: http.StatusOK, Body: w}
}

func (w *watch) bookmark(annotations map[string]string) change {
	mark := &unstructured.Unstructured{}
	mark.SetGroupVersionKind(w.server.kinds[w.info.Resource].GroupVersionKind)
	mark.SetResourceVersion(w.server.version())
	mark.SetAnnotations(annotations)
	return change{k8swatch.Bookmark, mark}
}

func (w *watch) Read(p []byte) (int, error) {
	s := w.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inForce(w.name, func(f *fault) bool { return f.delay }) {
		if !s.await(w.ctx) {
			return 0, w.ctx.Err()
		}
	}
	for w.unread.Len() == 0 {
		switch {
		case !s.watches.Has(w):
			return 0, cmp.Or(w.broken, io.EOF)
		case w.next < len(s.history) && !slices.Contains(s.faults, w.withheldBy):
			if c := s.history[w.next]; c.matches(w.info) {
				w.unread.Write(encode(c))
			}
			w.next++
		case !s.await(w.ctx):
			return 0, w.ctx.Err()
		}
	}
	return w.unread.Read(p)
}

func (w *watch) Close() error {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.server.watches.Delete(w)
	w.server.broadcast()
	return nil
}

// Watches lists those that are open, sorted.
func (s *Server) Watches(prefix string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		if matches(w.name, prefix) {
			names = append(names, w.name)
		}
	}
	slices.Sort(names)
	return names
}

// EndWatches ends those that are open with an error's code, or with zero in good order.
func (s *Server) EndWatches(prefix string, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		if !matches(w.name, prefix) {
			continue
		}
		if code != 0 {
			w.unread.Write(encode(map[string]any{"type": k8swatch.Error, "object": failure(code)}))
		}
		s.watches.Delete(w)
	}
	s.broadcast()
}

// BreakWatches has the connections of those that are open fail.
func (s *Server) BreakWatches(prefix string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		if matches(w.name, prefix) {
			w.broken = err
			s.watches.Delete(w)
		}
	}
	s.broadcast()
}

// EndDueWatches ends, in good order, those whose time is up.
func (s *Server) EndDueWatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.watches, func(w *watch, _ sets.Empty) bool { return !time.Now().Before(w.due) })
	s.broadcast()
}

// Bookmark sends one to the open watches, as the API server does each minute.
func (s *Server) Bookmark(prefix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		if matches(w.name, prefix) && !slices.Contains(s.faults, w.withheldBy) {
			w.unread.Write(encode(w.bookmark(nil)))
		}
	}
	s.broadcast()
}
