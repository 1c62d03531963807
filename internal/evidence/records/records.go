// Package records is the source of what a restored gate takes back from its GateRecords. It watches nothing: a gate
// asks once when it is new, and a restored one once for each revision. A gate reads only records of its own name, in its
// own namespace, so there is no access to check.
package records

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/queue"
)

// workers mostly wait for the API server's cache.
const workers = 16

// Backlog says whether the records of the gates of one name are behind their statuses.
type Backlog uint8

// The backlogs.
const (
	Written Backlog = iota
	Writing
	Failing
)

// Source implements evidence.Source.
type Source struct {
	Client   *Client
	Policies *policies.Source
	// Backlog is set by whoever writes the records, before any gate is bound. Without a writer the records may be out of
	// date, so no gate takes a past from them.
	Backlog func(gate types.NamespacedName, uid string) Backlog

	logger  *slog.Logger
	queue   *queue.Queue // of namespaces
	logging rate.Sometimes
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu protects the map, and the results of all lookups.
	mu      sync.Mutex
	waiting map[string][]*lookup // by namespace
}

// New returns a source that is running. Close it when done.
func New(client *Client, admission *policies.Source, logger *slog.Logger) *Source {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Source{
		Client: client, Policies: admission, logger: logger,
		queue: queue.New(queue.Options{}), logging: rate.Sometimes{First: 5, Interval: 10 * time.Second},
		stop: cancel, waiting: map[string][]*lookup{},
	}
	s.running.Go(func() {
		s.queue.Run(ctx, workers, func(key types.NamespacedName) bool { return s.lookUp(ctx, key.Namespace) })
	})
	return s
}

// Close returns once no request is under way.
func (s *Source) Close() {
	s.stop()
	s.running.Wait()
}

type binding struct {
	source  *Source
	gate    evidence.Gate
	program *evaluator.Program
	// lookup is nil for most gates, and so is policy.
	lookup *lookup
	policy *policies.Follower
}

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	if key := needs.Gate.Key(); key.Namespace == "" || needs.Program.RulesHash(key.Name) == "" {
		return nil
	}
	b := &binding{source: s, gate: needs.Gate, program: needs.Program}
	if previous, ok := needs.Previous.(*binding); ok {
		b.lookup, previous.lookup = previous.lookup, nil
	}
	return b
}

// question is zero if the gate needs nothing from its records.
func (b *binding) question(in *evaluator.Input) question {
	switch {
	case b.source.Backlog != nil && evaluator.MayRestore(&in.Previous):
		return question{revision: b.program.Revision(), rulesHash: b.program.RulesHash(b.gate.Key().Name)}
	case in.Previous.OriginalUID != "":
		return question{revision: b.program.Revision(), originalUID: in.Previous.OriginalUID}
	}
	return question{}
}

func (b *binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	q := b.question(in)
	found, isAsked := result{}, false
	if b.lookup != nil {
		found, isAsked = b.source.answer(b.lookup, q)
	}
	if !isAsked {
		b.dropLookup()
		if !q.isSearch() && (q.originalUID == "" || !b.program.HasApprovals()) {
			return
		}
		found, b.lookup = result{}, b.source.ask(b.gate, gjson.Get(in.Gate.JSON(), "metadata.uid").Str, q)
	}
	in.Records = evaluator.Records{Past: found.past, Decisions: found.decisions, SeenPasses: found.seenPasses}
	switch {
	case found.done:
	case q.isSearch():
		in.Records.Searching = true
	case found.err != nil:
		in.Records.Problem = &evaluator.Problem{Hold: evaluator.Failing, Message: "its GateRecord cannot be read: " + found.err.Error()}
	default:
		in.Records.Searching = in.Previous.Revision != q.revision // or an override could bring back a rejected revision
		in.Records.Problem = &evaluator.Problem{Hold: evaluator.Loading, Message: "its GateRecord is being read"}
	}
	if len(found.decisions) > 0 && b.program.HasApprovals() {
		if b.policy == nil {
			b.policy = b.source.Policies.Follow(b.gate, policies.Records)
		}
		in.Records.Policy = b.policy.Policy()
	}
}

func (b *binding) dropLookup() {
	if b.lookup != nil {
		b.source.cancel(b.lookup)
		b.lookup = nil
	}
}

// Confirm has nothing to do: records are read from the API server, and the source of approvals confirms all policies.
func (*binding) Confirm(*evaluator.Input) bool { return true }

func (*binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b *binding) Release() {
	b.dropLookup()
	if b.policy != nil {
		b.policy.Release()
	}
}
