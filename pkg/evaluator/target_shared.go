package evaluator

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/object"
)

const (
	// recentBytes is the JSON of the objects that were judged last. As many again are kept from before those.
	recentBytes = 128 << 10
	// recentOverhead is what an object counts for at least, so that small ones are not kept by the thousand.
	recentOverhead  = 1 << 10
	rememberedBytes = 256
)

// Shared spares gates the work that another has done: equal rules judge an object once, and an object that wakes
// many gates is decoded once. It serves the programs of one Compiler. The zero value is ready for concurrent use.
type Shared struct {
	// memos last as long as some gate's Memo has them.
	memos interner[selectionKey, targetMemo]

	mu              sync.Mutex
	recent, earlier map[*object.Object]*decoded
	bytes           int // of recent
}

// rulesSum stands for a target's kind and rules, as they were written. It is too long for a tenant to match another's.
type rulesSum [16]byte

func sumRules(read Read, target gjson.Result) rulesSum {
	sum := sha256.Sum256(fmt.Appendln(nil, read.Kind, read.Name == "", target.Get("validators").Raw, "/", target.Get("failWhen").Raw))
	return rulesSum(sum[:])
}

// rulesKey is equal for targets that judge every object alike.
type rulesKey struct {
	sum               rulesSum
	windows, revision string
	private, exposed  bool
}

type selectionKey struct {
	rulesKey
	namespace, name, labels string
}

// decoded is an object that has lately been judged. Its content is only ever read.
type decoded struct {
	once    sync.Once
	content map[string]any
	err     error
	size    int
	// judged is protected by the lock of Shared.
	judged map[rulesKey]*remembered
}

// rulesKey is false if a target's judgements are of use to no other gate.
func (e *evaluation) rulesKey(target int) (key rulesKey, shareable bool) {
	t := &e.targets[target]
	if e.in.Shared == nil || t.readsGate || len(t.censuses) > 0 {
		return key, false
	}
	key = rulesKey{sum: t.sum, windows: e.activeWindows(t), private: e.isPrivate(target), exposed: t.exposed}
	if t.readsRevision {
		key.revision = e.revision
	}
	return key, true
}

// decode works on a nil Shared too.
func (s *Shared) decode(o *object.Object) *decoded {
	d := s.find(o)
	d.once.Do(func() {
		d.content, d.err = o.Decode()
		o.Peek(func(json string) { d.size = len(json) })
		s.charge(d.size + recentOverhead)
	})
	return d
}

func (s *Shared) find(o *object.Object) *decoded {
	if s == nil {
		return &decoded{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.recent[o]; d != nil {
		return d
	}
	d := s.earlier[o]
	if s.recent == nil || s.bytes > recentBytes {
		s.recent, s.earlier, s.bytes = map[*object.Object]*decoded{}, s.recent, 0
	}
	if d == nil {
		d = &decoded{}
	} else {
		s.bytes += o.Size() + recentOverhead
	}
	s.recent[o] = d
	return d
}

func (s *Shared) charge(bytes int) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bytes += bytes
	}
}

func (s *Shared) judgement(d *decoded, key rulesKey) (remembered, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := d.judged[key]; r != nil {
		return *r, true
	}
	return remembered{}, false
}

func (s *Shared) storeJudgement(d *decoded, key rulesKey, r remembered) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.judged == nil || len(d.judged)*rememberedBytes > recentBytes {
		d.judged = map[rulesKey]*remembered{}
	}
	d.judged[key] = &r
	s.bytes += rememberedBytes
}
