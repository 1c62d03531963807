package inspect

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// rereadInterval is when Watch reads again what it does not watch: classes, and gates in other namespaces.
const rereadInterval = 10 * time.Second

// Survey has all the gates of a namespace or of the cluster. It decodes only those that may be closed.
type Survey struct {
	cache     *informers.Cache
	changed   queue.Signal
	newFinder func() *Finder
	finder    *Finder
	selector  labels.Selector
	// note is told what the user should know beside the result.
	note func(string)
	// scopes are what is asked for, and gates has those that could be listed, by namespace.
	scopes []Query
	listed map[Query]bool
	gates  map[string]map[string]*object.Object
	linked map[*object.Object]*Gate
}

// NewSurvey takes "" for all namespaces and the ClusterGates. Its reports are about the gates that match the selector.
// Close it when done.
func NewSurvey(config *rest.Config, newFinder func() *Finder, namespace string, selector labels.Selector, note func(string)) (s *Survey, err error) {
	s = &Survey{changed: queue.NewSignal(), newFinder: newFinder, finder: newFinder(), selector: selector, note: note, scopes: []Query{{Namespace: namespace}}}
	if namespace == "" {
		s.scopes = []Query{{}, {ClusterScoped: true}}
	}
	s.reset()
	s.cache, err = informers.New(informers.Options{
		Config: config, Logger: slog.New(slog.DiscardHandler), Silence: 2 * time.Minute,
		OnChange: func(schema.GroupVersionKind, *object.Object, *object.Object) { s.changed.Notify() },
		OnReset:  func(schema.GroupVersionKind, string) { s.changed.Notify() },
	})
	return s, err
}

// Close ends its watches.
func (s *Survey) Close() { s.cache.Close() }

func (s *Survey) reset() {
	s.listed, s.gates, s.linked = map[Query]bool{}, map[string]map[string]*object.Object{}, map[*object.Object]*Gate{}
}

func (q Query) scope() informers.Query {
	resource := informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateKind), Plural: v1alpha1.GateResource, Namespaced: true}
	if q.ClusterScoped {
		resource = informers.Resource{Kind: v1alpha1.KindFor(""), Plural: v1alpha1.ClusterGateResource}
	}
	return informers.Query{Resource: resource, Namespace: q.Namespace}
}

func (s *Survey) add(o *object.Object) {
	if s.gates[o.Namespace()] == nil {
		s.gates[o.Namespace()] = map[string]*object.Object{}
	}
	s.gates[o.Namespace()][o.Name()] = o
}

const noClusterGates = "you may not list ClusterGates, so only those that a Gate selects are followed"

// List reads the gates once.
func (s *Survey) List(ctx context.Context) error {
	for _, q := range s.scopes {
		err := s.cache.ListLive(ctx, q.scope(), s.add)
		if q.ClusterScoped && apierrors.IsForbidden(err) {
			s.note(noClusterGates)
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", q, err)
		}
		s.listed[q] = err == nil
	}
	return nil
}

// Watch calls show after each change, once a second at most.
func (s *Survey) Watch(ctx context.Context, show func(context.Context) error) error {
	views := map[Query]*informers.View{}
	for _, q := range s.scopes {
		views[q] = s.cache.View(q.scope())
	}
	clock := time.NewTicker(rereadInterval)
	defer clock.Stop()
	for everShown, told := false, ""; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-clock.C:
			s.finder, s.linked = s.newFinder(), map[*object.Object]*Gate{}
		}
		loaded, err := s.take(views)
		if loaded {
			err = show(ctx)
			everShown = everShown || err == nil
		}
		switch {
		case err != nil && (!everShown || apierrors.IsForbidden(err)):
			return err
		case err != nil && err.Error() != told:
			told = err.Error()
			s.note("what is shown is out of date: " + err.Error())
		case loaded:
			told = ""
			time.Sleep(time.Second)
		}
	}
}

// take is false unless the views are current.
func (s *Survey) take(views map[Query]*informers.View) (bool, error) {
	linked := s.linked
	s.reset()
	for q, view := range views {
		objects, health := view.List(nil)
		if q.ClusterScoped && health.Phase == informers.Forbidden {
			s.note(noClusterGates)
			view.Release()
			delete(views, q)
			continue
		} else if health.Err != nil {
			return false, fmt.Errorf("reading %s: %w", q, health.Err)
		} else if health.Phase != informers.Ready {
			return false, nil
		}
		s.listed[q] = true
		for _, o := range objects {
			s.add(o)
			if g, ok := linked[o]; ok {
				s.linked[o] = g
			}
		}
	}
	return true, nil
}

// Trace follows the gates that are not open to their root causes.
func (s *Survey) Trace(ctx context.Context, now time.Time) (*Report, error) {
	var closed []*Gate
	count := 0
	for _, gates := range s.gates {
		for _, o := range gates {
			if !s.selector.Matches(o.Labels()) {
				continue
			}
			count++
			g, err := s.closed(ctx, o, now)
			if err != nil {
				return nil, err
			} else if g != nil {
				closed = append(closed, g)
			}
		}
	}
	return trace(count, closed, now, func(q Query) ([]*Gate, Mark, error) { return s.follow(ctx, q, now) })
}

// closed returns nil for a gate that is open.
func (s *Survey) closed(ctx context.Context, o *object.Object, now time.Time) (g *Gate, err error) {
	g, known := s.linked[o]
	if !known {
		if text := o.JSON(); !isPlainlyOpen(text, now) {
			g, err = s.finder.link(ctx, "", text)
		}
		if err != nil {
			return nil, err
		}
		s.linked[o] = g
	}
	if g == nil || IsOpen(&g.Gate, now) {
		return nil, nil
	}
	return g, nil
}

// isPlainlyOpen is a quick IsOpen, which is false in case of doubt.
func isPlainlyOpen(gateJSON string, now time.Time) bool {
	gate := gjson.Parse(gateJSON).Map()
	metadata, spec, status := gate["metadata"].Map(), gate["spec"].Map(), gate["status"].Map()
	mayRunOut := spec["override"].Exists() || status["rollbackUntil"].Exists() || status["gracePeriods"].Get("#(until)").Exists() ||
		status["approvals"].Get("#(expires)").Exists() || status["nextWindowChange"].Exists() && status["nextWindowChange"].Time().Before(now)
	return status["state"].Str == string(v1alpha1.Opened) && !mayRunOut && !metadata["deletionTimestamp"].Exists() &&
		status["observedGeneration"].Int() == metadata["generation"].Int() && status["revision"].Str == spec["revision"].Str
}

// follow returns those of a query's gates that are not open. It asks the cluster only about what has not been listed.
func (s *Survey) follow(ctx context.Context, q Query, now time.Time) (closed []*Gate, _ Mark, _ error) {
	if q.Cluster != "" || !s.listed[Query{ClusterScoped: q.ClusterScoped}] && !s.listed[Query{ClusterScoped: q.ClusterScoped, Namespace: q.Namespace}] {
		return s.finder.followClosed(ctx, q, now)
	}
	for _, o := range s.selected(q) {
		g, err := s.closed(ctx, o, now)
		if err != nil {
			return nil, "", err
		} else if g != nil {
			closed = append(closed, g)
		}
	}
	return closed, "", nil
}

func (s *Survey) selected(q Query) (found []*object.Object) {
	if o := s.gates[q.Namespace][q.Name]; o != nil {
		return []*object.Object{o}
	} else if q.Name != "" {
		return nil
	}
	selector, err := labels.Parse(q.Labels)
	for namespace, gates := range s.gates {
		if err != nil || (namespace == "") != q.ClusterScoped || q.Namespace != "" && q.Namespace != namespace {
			continue
		}
		for _, o := range gates {
			if selector.Matches(o.Labels()) {
				found = append(found, o)
			}
		}
	}
	return found
}
