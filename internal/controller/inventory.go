package controller

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// owned yields the gates of the shards being served, as the cache has them.
func (c *Controller) owned(yield func(metrics.Gate) bool) {
	runners := slices.DeleteFunc(slices.Clone(c.served()), func(r *runner) bool { return r.fence() != nil })
	for _, o := range c.gates.list() {
		if slices.ContainsFunc(runners, func(r *runner) bool { return r.owner.Has(o.Key()) }) && !yield(measure(o)) {
			return
		}
	}
}

// measure makes little garbage, since a scrape of many gates would otherwise set the peak of memory.
func measure(o *object.Object) (g metrics.Gate) {
	o.Peek(func(json string) {
		g = measureStatus(gjson.Get(json, "status"))
		g.Key, g.State, g.Reason = o.Key(), strings.Clone(g.State), strings.Clone(g.Reason)
		if g.Key.Namespace == "" {
			g.Excepted = exceptedNamespaces(gjson.Get(json, "spec.exceptions"), time.Now())
		}
	})
	return g
}

func exceptedNamespaces(exceptions gjson.Result, now time.Time) (namespaces []string) {
	for _, e := range exceptions.Array() {
		if now.Before(e.Get("until").Time()) {
			namespaces = append(namespaces, strings.Clone(e.Get("namespace").Str))
		}
	}
	return namespaces
}

func measureStatus(status gjson.Result) metrics.Gate {
	opened := status.Get(`conditions.#(type=="Opened")`)
	g := metrics.Gate{
		Since:      opened.Get("lastTransitionTime").Time(),
		State:      cmp.Or(status.Get("state").Str, string(v1alpha1.Closed)),
		Reason:     cmp.Or(opened.Get("reason").Str, "NotEvaluated"),
		Stalled:    status.Get(`conditions.#(type=="Stalled").status`).Str == "True",
		Unenforced: !slices.Contains([]string{"", "True"}, status.Get(`conditions.#(type=="Enforced").status`).Str),
	}
	g.Paused = status.Get("follow.paused").Bool()
	for _, c := range status.Get("conditions").ForEach {
		if v1alpha1.IsStuck(c.Get("reason").Str) {
			g.Stuck = strings.Clone(c.Get("type").Str)
		}
	}
	if g.State == string(v1alpha1.Opened) {
		return g
	}
	g.Unapproved = slices.ContainsFunc(status.Get("approvals").Array(), func(a gjson.Result) bool {
		return a.Get("approvedBy.#").Int() < a.Get("required").Int()
	})
	if soak := status.Get("soak"); soak.Get("expectedEnd").Exists() {
		g.SoakClock = "running"
	} else if soak.Exists() {
		g.SoakClock = "stopped"
	}
	if status.Get("revision").Exists() {
		g.Blocker = firstBlocker(g, status)
	}
	return g
}

// firstBlocker gives the metrics' word for the blocker that decides the result.
func firstBlocker(g metrics.Gate, status gjson.Result) string {
	first := v1alpha1.Blocker{Path: status.Get("blockers.0.path").Str, Reason: v1alpha1.BlockerReason(status.Get("blockers.0.reason").Str)}
	isIn := func(list string) bool {
		return slices.ContainsFunc(status.Get(list).Array(), func(entry gjson.Result) bool { return entry.Get("path").Str == first.Path })
	}
	switch list, _ := first.Rule(); {
	case g.Reason == v1alpha1.ReasonOverridden:
		return "override"
	case g.Stalled:
		return "failure"
	case evaluator.IsErrorReason(g.Reason):
		return "error"
	case g.Reason == v1alpha1.ReasonConsolidating:
		return "soak"
	case list == "targets":
		return "target"
	case isIn("approvals"):
		return "approval"
	case isIn("queries"):
		return "query"
	case first.Reason == v1alpha1.BlockerWindow:
		return "window"
	}
	return "condition"
}
