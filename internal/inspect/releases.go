package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// The labels that put a gate in the table of releases, where its name and namespace would not.
const (
	serviceLabel = "app.kubernetes.io/name"
	stageLabel   = "gate.sh/stage"
)

// Releases is the output of releases -o.
type Releases struct {
	// Stages are in the order in which revisions go through them.
	Stages   []string  `json:"stages"`
	Services []Service `json:"services"`
	// Unread are the earlier gates that could not be had, each with the cause.
	Unread []string `json:"unread,omitempty"`
}

// Service has its gates in the order of the stages.
type Service struct {
	Name  string      `json:"name"`
	Gates []StageGate `json:"gates"`
}

// StageGate is where one service stands in one stage.
type StageGate struct {
	Stage    string   `json:"stage"`
	Gate     string   `json:"gate"`
	Revision string   `json:"revision,omitempty"`
	State    Progress `json:"state"`
	Paused   bool     `json:"paused,omitempty"`
	Message  string   `json:"message,omitempty"`
	Source   *Gate    `json:"-"`
	// chain is the same for gates that are linked.
	chain *Gate
}

// FindReleases takes the gates that have or follow a revision, and adds those that their revisions come from.
func FindReleases(ctx context.Context, f *Finder, gates []*Gate, now time.Time) (*Releases, error) {
	b := &releaseBuilder{earlier: map[string][]*Gate{}, services: map[string]string{}, chains: map[*Gate]*Gate{}}
	if err := b.add(ctx, f, slices.DeleteFunc(slices.Clone(gates), func(g *Gate) bool { return !g.HasRevision() })); err != nil {
		return nil, err
	}
	b.link()
	depths, byService := map[string]int{}, map[string][]StageGate{}
	for _, g := range b.gates {
		service, stage := b.place(g)
		state, message := g.Progress(now)
		depths[stage] = max(depths[stage], b.depth(g))
		byService[service] = append(byService[service], StageGate{stage, g.Title(), string(g.Spec.Revision), state, g.IsPaused(), message, g, b.chainOf(g)})
	}
	order := func(a, b string) int { return cmp.Or(depths[a]-depths[b], cmp.Compare(a, b)) }
	r := &Releases{Stages: append([]string{}, slices.SortedFunc(maps.Keys(depths), order)...), Services: []Service{}, Unread: slices.Compact(slices.Sorted(slices.Values(b.unread)))}
	for _, name := range slices.Sorted(maps.Keys(byService)) {
		slices.SortFunc(byService[name], func(a, b StageGate) int { return cmp.Or(order(a.Stage, b.Stage), cmp.Compare(a.Gate, b.Gate)) })
		r.Services = append(r.Services, Service{name, byService[name]})
	}
	return r, nil
}

type releaseBuilder struct {
	gates  []*Gate
	unread []string
	// earlier has, by a gate's title, the gates that its revisions come from.
	earlier map[string][]*Gate
	// services has the service of each name that is another's with a suffix, such as api-verified.
	services map[string]string
	depths   map[string]int
	// chains leads from each linked gate towards one that stands for them all.
	chains map[*Gate]*Gate
}

func (b *releaseBuilder) add(ctx context.Context, f *Finder, queue []*Gate) error {
	for ; len(queue) > 0; queue = queue[1:] {
		g := queue[0]
		if _, isAdded := b.earlier[g.Title()]; isAdded {
			continue
		}
		b.gates, b.earlier[g.Title()] = append(b.gates, g), nil
		for _, i := range slices.Sorted(maps.Keys(g.needs)) {
			q := g.needs[i]
			if q.Name == "" || !slices.ContainsFunc(g.Spec.Targets[i].Validators, func(v v1alpha1.Validator) bool { return v.Passed != nil }) {
				continue
			}
			found, end, err := f.follow(ctx, q)
			if err != nil {
				return err
			} else if end != "" {
				b.unread = append(b.unread, q.String()+": "+end.Describe())
			}
			b.earlier[g.Title()], queue = append(b.earlier[g.Title()], found...), append(queue, found...)
		}
	}
	return nil
}

// link puts a gate before the one that its whenFailed names, and finds the names that belong together.
func (b *releaseBuilder) link() {
	for _, g := range b.gates {
		if g.whenFailed.Name == "" {
			continue
		} else if _, isShown := b.earlier[g.whenFailed.String()]; isShown {
			b.earlier[g.whenFailed.String()] = append(b.earlier[g.whenFailed.String()], g)
		}
	}
	for _, g := range b.gates {
		for _, other := range b.earlier[g.Title()] {
			if first, second := b.chainOf(other), b.chainOf(g); first != second {
				b.chains[second] = first
			}
			if strings.HasPrefix(g.Name, other.Name+"-") {
				b.services[g.Name] = other.Name
			} else if strings.HasPrefix(other.Name, g.Name+"-") {
				b.services[other.Name] = g.Name
			}
		}
	}
}

func (b *releaseBuilder) chainOf(g *Gate) *Gate {
	if next := b.chains[g]; next != nil {
		b.chains[g] = b.chainOf(next)
		return b.chains[g]
	}
	return g
}

func (b *releaseBuilder) place(g *Gate) (service, stage string) {
	service = cmp.Or(g.Labels[serviceLabel], b.services[g.Name], g.Name)
	without := func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(name, service+"-"), "-"+service)
	}
	stage = cmp.Or(without(g.Namespace), "cluster")
	if g.Name != service {
		stage += "/" + without(g.Name)
	}
	if g.cluster != "" {
		stage = g.cluster + ":" + stage
	}
	return service, cmp.Or(g.Labels[stageLabel], stage)
}

// depth counts the gates before one. A circle ends where it comes round.
func (b *releaseBuilder) depth(g *Gate) (depth int) {
	if known, ok := b.depths[g.Title()]; ok {
		return known
	} else if b.depths == nil {
		b.depths = map[string]int{}
	}
	b.depths[g.Title()] = 0
	for _, other := range b.earlier[g.Title()] {
		depth = max(depth, b.depth(other)+1)
	}
	b.depths[g.Title()] = depth
	return depth
}
