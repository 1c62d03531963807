package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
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
	service  string
	// chain is the same for gates that are linked.
	chain *Gate
}

// FindReleases takes the gates that have or follow a revision, and adds those that their revisions come from.
func FindReleases(ctx context.Context, f *Finder, gates []*Gate, now time.Time) (*Releases, error) {
	b := &releaseBuilder{byTitle: make(map[string]*releaseGate, len(gates)), services: map[string]string{}}
	for _, g := range gates {
		if g.HasRevision() {
			b.add(g)
		}
	}
	if err := b.addEarlier(ctx, f); err != nil {
		return nil, err
	}
	b.link()
	depths, all := map[string]int{}, make([]StageGate, len(b.gates))
	for i, g := range b.gates {
		service, stage := b.place(g.Gate)
		state, message := g.Progress(now)
		depths[stage] = max(depths[stage], g.findDepth())
		all[i] = StageGate{stage, g.title, string(g.Spec.Revision), state, g.IsPaused(), message, g.Gate, service, g.findChain().Gate}
	}
	order := func(a, b string) int { return cmp.Or(depths[a]-depths[b], cmp.Compare(a, b)) }
	r := &Releases{Stages: append([]string{}, slices.SortedFunc(maps.Keys(depths), order)...), Services: []Service{}, Unread: slices.Compact(slices.Sorted(slices.Values(b.unread)))}
	index := map[string]int{}
	for _, g := range all {
		if _, isKnown := index[g.service]; !isKnown {
			index[g.service], r.Services = len(r.Services), append(r.Services, Service{Name: g.service})
		}
		s := &r.Services[index[g.service]]
		s.Gates = append(s.Gates, g)
	}
	for _, s := range r.Services {
		slices.SortFunc(s.Gates, func(a, b StageGate) int { return cmp.Or(order(a.Stage, b.Stage), cmp.Compare(a.Gate, b.Gate)) })
	}
	slices.SortFunc(r.Services, func(a, b Service) int { return cmp.Compare(a.Name, b.Name) })
	return r, nil
}

type releaseBuilder struct {
	gates   []*releaseGate
	byTitle map[string]*releaseGate
	unread  []string
	// services has the service of each name that is another's with a suffix, such as api-verified.
	services map[string]string
}

type releaseGate struct {
	*Gate
	// earlier are the gates that its revisions come from.
	earlier []*releaseGate
	// chain leads towards the one gate that stands for all that are linked, or is nil.
	chain    *releaseGate
	depth    int
	hasDepth bool
}

func (b *releaseBuilder) add(g *Gate) *releaseGate {
	added := b.byTitle[g.title]
	if added == nil {
		added = &releaseGate{Gate: g}
		b.byTitle[g.title], b.gates = added, append(b.gates, added)
	}
	return added
}

func (b *releaseBuilder) addEarlier(ctx context.Context, f *Finder) error {
	for i := 0; i < len(b.gates); i++ { // which grows meanwhile
		g := b.gates[i]
		for _, q := range g.asksPassed {
			found, end, err := f.follow(ctx, q)
			if err != nil {
				return err
			} else if end != "" {
				b.unread = append(b.unread, q.String()+": "+end.Describe())
			}
			for _, other := range found {
				g.earlier = append(g.earlier, b.add(other))
			}
		}
	}
	return nil
}

// link puts a gate before the one that its whenFailed names, and finds the gates and the names that belong together.
func (b *releaseBuilder) link() {
	for _, g := range b.gates {
		if g.whenFailed.Name == "" {
			continue
		} else if later := b.byTitle[g.whenFailed.String()]; later != nil {
			later.earlier = append(later.earlier, g)
		}
	}
	for _, g := range b.gates {
		for _, other := range g.earlier {
			if first, second := other.findChain(), g.findChain(); first != second {
				second.chain = first
			}
			if strings.HasPrefix(g.Name, other.Name+"-") {
				b.services[g.Name] = other.Name
			} else if strings.HasPrefix(other.Name, g.Name+"-") {
				b.services[other.Name] = g.Name
			}
		}
	}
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

func (g *releaseGate) findChain() *releaseGate {
	if g.chain == nil {
		return g
	}
	g.chain = g.chain.findChain()
	return g.chain
}

// findDepth counts the gates before one. A circle ends where it comes round.
func (g *releaseGate) findDepth() int {
	if !g.hasDepth {
		g.hasDepth = true
		depth := 0
		for _, other := range g.earlier {
			depth = max(depth, other.findDepth()+1)
		}
		g.depth = depth
	}
	return g.depth
}
