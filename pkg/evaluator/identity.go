package evaluator

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// identity is the canonical form of a spec, or of a part of one. Specs that can give different results have
// different identities. The order of keys, empty fields and quotes around a number make no difference.
//
// Statuses and approvals store its hashes, so every release must give the same ones.
type identity struct {
	// json is the decoded spec, encoded again.
	json json.RawMessage
	// lost has the values whose meaning decoding has lost, each after its path.
	lost []string
}

func identify[Spec any](decoded *Spec, written gjson.Result) identity {
	text, _ := json.Marshal(decoded) // it was decoded from JSON
	lost := lostValues(written, gjson.ParseBytes(text), "")
	slices.Sort(lost)
	return identity{text, lost}
}

// lostValues finds where a Scalar has made text of a boolean, or of a list that the text does not give back.
func lostValues(written, decoded gjson.Result, path string) (lost []string) {
	if decoded.Type == gjson.String && (written.IsBool() || written.IsArray() && slices.ContainsFunc(written.Array(), differsInText)) {
		text, _ := json.Marshal(written.Value())
		return []string{path + "=" + string(text)}
	}
	if decoded.Type != gjson.JSON {
		return nil
	}
	parts := map[string]gjson.Result{}
	for key, part := range written.ForEach {
		if part.IsBool() || part.Type == gjson.JSON {
			parts[key.String()] = part
		}
	}
	for key, part := range decoded.ForEach {
		if before, found := parts[key.String()]; found {
			lost = append(lost, lostValues(before, part, fmt.Sprintf("%s/%q", path, key))...)
		}
	}
	return lost
}

// differsInText reports whether an item of a list means something else between commas.
func differsInText(item gjson.Result) bool {
	return item.IsBool() || item.Type == gjson.Null || strings.ContainsAny(item.Str, ",{") || strings.TrimSpace(item.Str) != item.Str
}

// hashes are the present hash of something, and the one that releases up to 97c4b0f gave it. Those ignored the
// lost values, so for most specs the two are equal.
type hashes struct{ present, former string }

// hashWith gives the hashes of the identity together with some other values.
func (id identity) hashWith(others ...any) hashes {
	values := append([]any{id.json}, others...)
	former := hash(values...)
	if id.lost == nil {
		return hashes{former, former}
	}
	return hashes{hash(former, id.lost), former}
}

// subjects are longer than other hashes, since an author could gain by finding two specs with the same one.
func (id identity) subjects() hashes {
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	return hashes{sum(string(id.json) + strings.Join(id.lost, "\n")), sum(string(id.json))}
}

func hash(values ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // all of them were decoded from JSON
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Migrate replaces the former hashes in a status, and reports whether it had any. A former hash fits several specs,
// so it is believed only if neither the gate nor its class has been edited since.
func (p *Program) Migrate(s *v1alpha1.GateStatus, generation int64) bool {
	sameClass := p.class == nil || s.Class != nil && *s.Class == *p.class
	if p.formerHash == "" || s.SpecHash != p.formerHash || s.ObservedGeneration != generation || !sameClass {
		return false
	}
	s.SpecHash = p.hash
	for _, t := range p.targets {
		if t.latch != nil && s.LatchedTargets[t.name] == p.latchHash(t.latch.former) {
			s.LatchedTargets[t.name] = p.latchHash(t.latch.present)
		}
	}
	return true
}

func (own *header) setHash(h hashes) {
	own.hash, own.formerHash = h.present, ""
	if h.former != h.present {
		own.formerHash = h.former
	}
}

// approvalSubject keeps a former subject until the gate is edited, since approvals name it and cannot be changed.
// A gate that is over budget has no program to give a subject, and keeps the one that it has.
func (e *evaluation) approvalSubject() string {
	before := &e.in.Previous
	mayKeep := before.ApprovalSubject != e.subject.present && (before.ApprovalSubject == e.subject.former || e.reason == v1alpha1.BlockerOverBudget)
	if mayKeep && (before.SpecHash == e.hash || before.ObservedGeneration == e.generation()) {
		return before.ApprovalSubject
	}
	return e.subject.present
}

// latchHash adds to a target's hash what a class does not know.
func (p *Program) latchHash(ofTarget string) string {
	if p.class == nil {
		return ofTarget
	}
	return hash(ofTarget, p.params, p.revision)
}

// SameSpec reports whether two values of status.specHash are for the same spec of the gate, whatever its class.
func SameSpec(a, b string) bool {
	a, _, _ = strings.Cut(a, "-")
	b, _, _ = strings.Cut(b, "-")
	return a == b
}
