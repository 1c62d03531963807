package plugin

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// relook is when --watch reads again what it does not watch: classes, and gates in other namespaces.
const relook = 10 * time.Second

// survey has all the gates of a namespace or of the cluster. It decodes only those that may be closed.
type survey struct {
	cache    *informers.Cache
	changed  chan struct{}
	finder   *gateFinder
	selector labels.Selector
	notes    io.Writer
	// scopes are what is asked for, and gates has those that could be listed, by namespace.
	scopes []gateQuery
	listed map[gateQuery]bool
	gates  map[string]map[string]*object.Object
	linked map[*object.Object]*linkedGate
}

func newSurvey(c *cluster, all bool, selector labels.Selector, notes io.Writer) (s *survey, err error) {
	s = &survey{changed: make(chan struct{}, 1), finder: newGateFinder(c), selector: selector, notes: notes, scopes: []gateQuery{{namespace: c.namespace}}}
	if all {
		s.scopes = []gateQuery{{}, {clusterScoped: true}}
	}
	s.reset()
	poke := func() {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
	s.cache, err = informers.New(informers.Options{
		Config: c.config, Logger: slog.New(slog.DiscardHandler), Silence: 2 * time.Minute,
		OnChange: func(schema.GroupVersionKind, *object.Object, *object.Object) { poke() },
		OnReset:  func(schema.GroupVersionKind, string) { poke() },
	})
	return s, err
}

func (s *survey) reset() {
	s.listed, s.gates, s.linked = map[gateQuery]bool{}, map[string]map[string]*object.Object{}, map[*object.Object]*linkedGate{}
}

func (q gateQuery) scope() informers.Query {
	resource := informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateKind), Plural: v1alpha1.GateResource, Namespaced: true}
	if q.clusterScoped {
		resource = informers.Resource{Kind: v1alpha1.KindFor(""), Plural: v1alpha1.ClusterGateResource}
	}
	return informers.Query{Resource: resource, Namespace: q.namespace}
}

func (s *survey) add(o *object.Object) {
	if s.gates[o.Namespace()] == nil {
		s.gates[o.Namespace()] = map[string]*object.Object{}
	}
	s.gates[o.Namespace()][o.Name()] = o
}

const noClusterGates = "you may not list ClusterGates, so only those that a Gate selects are followed"

func (s *survey) list(ctx context.Context) error {
	for _, q := range s.scopes {
		err := s.cache.ListLive(ctx, q.scope(), s.add)
		if q.clusterScoped && apierrors.IsForbidden(err) {
			note(s.notes, noClusterGates)
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", q, err)
		}
		s.listed[q] = err == nil
	}
	return nil
}

// watch calls show after each change, once a second at most.
func (s *survey) watch(ctx context.Context, show func(context.Context) error) error {
	views := map[gateQuery]*informers.View{}
	for _, q := range s.scopes {
		views[q] = s.cache.View(q.scope())
	}
	clock := time.NewTicker(relook)
	defer clock.Stop()
	for everShown, told := false, ""; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-clock.C:
			s.finder, s.linked = newGateFinder(s.finder.cluster), map[*object.Object]*linkedGate{}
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
			note(s.notes, "what is shown is out of date: %v", err)
		case loaded:
			told = ""
			time.Sleep(time.Second)
		}
	}
}

// take is false unless the views are current.
func (s *survey) take(views map[gateQuery]*informers.View) (bool, error) {
	linked := s.linked
	s.reset()
	for q, view := range views {
		objects, health := view.List(nil)
		if q.clusterScoped && health.Phase == informers.Forbidden {
			note(s.notes, noClusterGates)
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

// closed returns nil for a gate that is open.
func (s *survey) closed(ctx context.Context, o *object.Object, now time.Time) (g *linkedGate, err error) {
	g, known := s.linked[o]
	if !known {
		if text := o.JSON(); !isPlainlyOpen(text, now) {
			g, err = s.finder.link(ctx, text)
		}
		if err != nil {
			return nil, err
		}
		s.linked[o] = g
	}
	if g == nil || isOpen(&g.Gate, now) {
		return nil, nil
	}
	return g, nil
}

// isPlainlyOpen is a quick isOpen, which is false in case of doubt.
func isPlainlyOpen(gateJSON string, now time.Time) bool {
	gate := gjson.Parse(gateJSON).Map()
	metadata, spec, status := gate["metadata"].Map(), gate["spec"].Map(), gate["status"].Map()
	mayRunOut := spec["override"].Exists() || status["rollbackUntil"].Exists() || status["gracePeriods"].Get("#(until)").Exists() ||
		status["approvals"].Get("#(expires)").Exists() || status["nextWindowChange"].Exists() && status["nextWindowChange"].Time().Before(now)
	return status["state"].Str == string(v1alpha1.Opened) && !mayRunOut && !metadata["deletionTimestamp"].Exists() &&
		status["observedGeneration"].Int() == metadata["generation"].Int() && status["revision"].Str == spec["revision"].Str
}

// follow returns those of a query's gates that are not open. It asks the cluster only about what has not been listed.
func (s *survey) follow(ctx context.Context, q gateQuery, now time.Time) (closed []*linkedGate, _ mark, _ error) {
	if !s.listed[gateQuery{clusterScoped: q.clusterScoped}] && !s.listed[gateQuery{clusterScoped: q.clusterScoped, namespace: q.namespace}] {
		gates, end, err := s.finder.follow(ctx, q)
		for _, g := range gates {
			if !isOpen(&g.Gate, now) {
				closed = append(closed, g)
			}
		}
		return closed, end, err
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

func (s *survey) selected(q gateQuery) (found []*object.Object) {
	if o := s.gates[q.namespace][q.name]; o != nil {
		return []*object.Object{o}
	} else if q.name != "" {
		return nil
	}
	selector, err := labels.Parse(q.labels)
	for namespace, gates := range s.gates {
		if err != nil || (namespace == "") != q.clusterScoped || q.namespace != "" && q.namespace != namespace {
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
