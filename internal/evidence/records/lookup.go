package records

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const requestTimeout = 10 * time.Second

// question is a search for a past, by rulesHash, or else asks for the decisions in one record, by originalUID.
type question struct{ revision, rulesHash, originalUID string }

func (q question) isSearch() bool { return q.rulesHash != "" }

// lookup is one gate's question.
type lookup struct {
	gate    evidence.Gate
	gateUID string
	question
	result    result
	cancelled bool
}

type result struct {
	done       bool
	past       *evaluator.Past
	decisions  []evaluator.Decision
	seenPasses []string
	// err is why the last try has failed.
	err error
}

func (s *Source) ask(gate evidence.Gate, uid string, q question) *lookup {
	l, namespace := &lookup{gate: gate, gateUID: strings.Clone(uid), question: q}, gate.Key().Namespace
	s.mu.Lock()
	s.waiting[namespace] = append(s.waiting[namespace], l)
	s.mu.Unlock()
	s.queue.Add(types.NamespacedName{Namespace: namespace})
	return l
}

// answer is false if the lookup is for another question. A search also answers the one that follows once its past is stored.
func (s *Source) answer(l *lookup, q question) (_ result, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := l.result
	if r.past != nil && q == (question{revision: l.revision, originalUID: r.past.OriginalUID}) {
		r.past = nil
		return r, true
	}
	return r, l.question == q
}

func (s *Source) cancel(l *lookup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.cancelled = true
}

// take returns a namespace's next batch.
func (s *Source) take(namespace string) []*lookup {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting := slices.DeleteFunc(s.waiting[namespace], func(l *lookup) bool { return l.cancelled })
	if len(waiting) <= BatchSize {
		delete(s.waiting, namespace)
		return waiting
	}
	s.waiting[namespace] = slices.Clone(waiting[BatchSize:])
	return waiting[:BatchSize]
}

// finish puts a lookup back unless it is done.
func (s *Source) finish(l *lookup, r result) {
	namespace := l.gate.Key().Namespace
	s.mu.Lock()
	defer s.mu.Unlock()
	if !l.cancelled && (r.done || r.err != nil && l.result.err == nil) {
		l.gate.Wake(evidence.Cause{What: "its records have been read"})
	}
	l.result = r
	if !r.done {
		s.waiting[namespace] = append(s.waiting[namespace], l)
	}
}

// lookUp answers one batch. It is false if some of that must be tried again.
func (s *Source) lookUp(ctx context.Context, namespace string) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	batch := s.take(namespace)
	results := s.search(ctx, namespace, batch)
	answered := 0
	for _, l := range batch {
		r := results[l]
		if !l.isSearch() {
			r = s.readDecisions(ctx, l)
		}
		if r.done {
			answered++
		} else if r.err != nil && !errors.Is(r.err, context.Canceled) {
			s.logging.Do(func() {
				s.logger.Error("Reading a gate's records failed; retrying", "gate", l.gate.Key().String(), "error", r.err)
			})
		}
		s.finish(l, r)
	}
	if len(batch) == BatchSize && answered > 0 {
		s.queue.Add(types.NamespacedName{Namespace: namespace})
	}
	return answered == len(batch)
}

func (s *Source) readDecisions(ctx context.Context, l *lookup) result {
	key := l.gate.Key()
	record, err := s.Client.In(key.Namespace).Get(ctx, v1alpha1.RecordName(key.Name, l.originalUID, l.revision), metav1.GetOptions{})
	if err != nil {
		return result{done: apierrors.IsNotFound(err), err: err}
	}
	return result{done: true, decisions: DecisionsIn(record, l.gateUID)}
}

// search looks for the pasts of a batch's gates. Records that are behind could lack a rejection, so it waits for
// those that are being written, and ignores those that cannot be.
func (s *Source) search(ctx context.Context, namespace string, batch []*lookup) map[*lookup]result {
	results := map[*lookup]result{}
	var ready []*lookup
	var hashes []string
	for _, l := range batch {
		if !l.isSearch() {
			continue
		}
		backlog := s.Backlog(l.gate.Key(), l.gateUID)
		results[l] = result{done: backlog == Failing}
		if backlog == Written {
			ready, hashes = append(ready, l), append(hashes, l.rulesHash)
		}
	}
	if ready == nil {
		return results
	}
	matched := sets.New[string]()
	selector := v1alpha1.CurrentLabel + " in (" + strings.Join(hashes, ",") + ")"
	version, err := s.Client.Each(ctx, namespace, metav1.ListOptions{LabelSelector: selector}, func(r *v1alpha1.GateRecord) { matched.Insert(r.Labels[v1alpha1.CurrentLabel]) })
	for _, l := range ready {
		switch {
		case err != nil:
			// Without the CRD or the right to read, no record can have been written either.
			results[l] = result{done: apierrors.IsNotFound(err) || apierrors.IsForbidden(err), err: err}
		case matched.Has(l.rulesHash):
			results[l] = s.readPast(ctx, l, version)
		default:
			results[l] = result{done: true}
		}
	}
	return results
}

// readPast goes by the last gate of the name alone. One before that would not know of its rejections.
func (s *Source) readPast(ctx context.Context, l *lookup, version string) result {
	key, options := l.gate.Key(), notOlderThan(version)
	options.LabelSelector, options.FieldSelector = v1alpha1.CurrentLabel, "spec.gate.name="+key.Name
	var originalUID string
	var latest time.Time
	_, err := s.Client.Each(ctx, key.Namespace, options, func(r *v1alpha1.GateRecord) {
		isFromBeforeTheSearch := r.Spec.Gate.UID == l.gateUID && r.Labels[v1alpha1.CurrentLabel] == UnknownRules
		if !isFromBeforeTheSearch && r.Spec.UpdatedAt.After(latest) {
			originalUID, latest = r.Labels[v1alpha1.OriginalUIDLabel], r.Spec.UpdatedAt.Time
		}
	})
	if err != nil {
		return result{err: err}
	}
	records, err := s.Client.OfGate(ctx, key.Namespace, originalUID, version)
	if err != nil {
		return result{err: err}
	}
	r := result{done: true, past: pastOf(records, l.rulesHash)}
	if r.past == nil {
		return r
	}
	if originalUID == l.gateUID {
		r.past.OriginalUID = "" // the gate has lost its status
	}
	for _, record := range records {
		if string(record.Spec.Revision) == l.revision {
			r.decisions = DecisionsIn(record, l.gateUID)
			if r.past.Revision == l.revision {
				r.seenPasses = record.Spec.SeenPasses
			}
		}
	}
	return r
}
