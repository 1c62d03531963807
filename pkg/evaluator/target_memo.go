package evaluator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/object"
)

// Memo remembers what one gate's rules made of each object. The zero value is ready for use.
type Memo struct {
	program *Program
	targets []*targetMemo
	judged  int
}

// Judged is how many times an object has been judged rather than remembered.
func (m *Memo) Judged() int { return m.judged }

type targetMemo struct {
	circumstances
	// mu is for one that gates share.
	mu      sync.Mutex
	objects map[*object.Object]remembered
	// bytes is the size of those objects.
	bytes int
	// counts has the last for a closed gate and for an open one.
	counts [2]atomic.Pointer[counted]
}

// counted is a whole tally, for the other gates that the same change has woken.
type counted struct {
	objects []*object.Object
	*tally
	cost int64
}

func (m *targetMemo) count(open bool) *atomic.Pointer[counted] {
	if open {
		return &m.counts[1]
	}
	return &m.counts[0]
}

type remembered struct {
	judgement
	cost int64
	// lasts is nil unless the judgement depends on an age.
	lasts *condition.Span
}

// circumstances are all that a judgement depends on besides its object.
type circumstances struct {
	gate, status, windows string
	censuses              []censusResult
}

func (m *Memo) fit(p *Program) {
	if m != nil && m.program != p {
		m.program, m.targets = p, nil
	}
}

func (m *Memo) forget(target int) {
	if m != nil && m.targets != nil {
		m.targets[target] = nil
	}
}

func (e *evaluation) circumstances(t *target) (c circumstances) {
	if t.readsGate {
		if e.gateHash == "" {
			rest := maps.Clone(e.gate())
			delete(rest, "status")
			e.gateHash = hash(rest)
		}
		c.gate = e.gateHash
	}
	if t.readsStatus {
		c.status = hash(e.gate()["status"])
	}
	c.windows = e.activeWindows(t)
	for _, id := range t.censuses {
		c.censuses = append(c.censuses, e.census(id))
	}
	return c
}

// activeWindows has a letter for each of a target's windows.
func (e *evaluation) activeWindows(t *target) string {
	var active []byte
	for _, w := range t.windows {
		active = append(active, strconv.FormatBool(w.Active(e.in.Now))[0])
	}
	return string(active)
}

func (c circumstances) equal(other circumstances) bool {
	return c.gate == other.gate && c.status == other.status && c.windows == other.windows &&
		slices.EqualFunc(c.censuses, other.censuses, func(a, b censusResult) bool { return a.problem == b.problem && a.census.Equal(b.census) })
}

// recall returns the judgements that still apply for a target, or nil.
func (e *evaluation) recall(target, objects int) *targetMemo {
	m := e.in.Memo
	if m == nil || objects <= few && (m.targets == nil || m.targets[target] == nil) {
		return nil
	}
	return e.memoOf(target)
}

// memoOf returns a target's memo for the circumstances at hand, which other gates may have filled.
func (e *evaluation) memoOf(target int) *targetMemo {
	m, now := e.in.Memo, e.circumstances(&e.targets[target])
	if m.targets == nil {
		m.targets = make([]*targetMemo, len(e.targets))
	}
	if known := m.targets[target]; known != nil && known.equal(now) {
		return known
	}
	memo := &targetMemo{circumstances: now, objects: map[*object.Object]remembered{}}
	if rules, shareable := e.rulesKey(target); shareable {
		read := e.reads[target]
		memo = e.in.Shared.memos.intern(selectionKey{rules, read.Cluster + "/" + cmp.Or(read.Namespace, e.in.Gate.Namespace()), read.Name, fmt.Sprint(read.Selector)}, memo)
	}
	m.targets[target] = memo
	return memo
}

// prune drops the entries for other objects before they add up, since they keep old versions alive.
func (m *targetMemo) prune(objects []*object.Object) {
	bytes := 0
	for _, o := range objects {
		bytes += o.Size()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bytes <= bytes+bytes/8 {
		return
	}
	kept := make(map[*object.Object]remembered, len(objects))
	m.bytes = 0
	for _, o := range objects {
		if r, ok := m.objects[o]; ok {
			kept[o] = r
			m.bytes += o.Size()
		}
	}
	m.objects = kept
	m.counts[0].Store(nil)
	m.counts[1].Store(nil)
}

// get works on a nil memo too.
func (m *targetMemo) get(o *object.Object) (r remembered, ok bool) {
	if m == nil {
		return r, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r, ok = m.objects[o]
	return r, ok
}

func (m *targetMemo) put(o *object.Object, r remembered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, again := m.objects[o]; !again {
		m.bytes += o.Size()
	}
	m.objects[o] = r
}

func (r remembered) holds(now time.Time) bool { return r.lasts == nil || r.lasts.Has(now) }
