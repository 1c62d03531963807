package approvals

import (
	"encoding/json"
	"fmt"
	"slices"
	"unique"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Resource is that of GateApprovals.
var Resource = informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateApprovalKind), Plural: v1alpha1.GateApprovalResource, Namespaced: true}

// RestoredLabel is Velero's. An approval that has it never counts: a restore makes an old one look new, so it could
// outlast its expiry, or take back a later rejection.
const RestoredLabel = "velero.io/restore-name"

// Outline has all of a GateApproval that is judged, which its CRD keeps small.
func Outline(o *object.Object) *object.Object {
	text := o.JSON()
	if !o.Whole() || text == "" {
		return o.Outline("")
	}
	return o.Outline(fmt.Sprintf(`{"metadata":%s,"spec":%s}`, gjson.Get(text, "metadata.{creationTimestamp,deletionTimestamp}").Raw, gjson.Get(text, "spec").Raw))
}

// Index files the GateApprovals of one namespace by the names of their gates. The zero value has none.
type Index struct {
	// A list is replaced, never changed, so that a step can keep it.
	byGate map[string][]entry
}

// entry is decoded only if its revision is asked about.
type entry struct {
	object        *object.Object
	uid, revision unique.Handle[string]
	rejects       bool
}

func gateOf(approvalJSON string) string {
	return unique.Make(gjson.Get(approvalJSON, "spec.gate.name").Str).Value()
}

// Add files an approval in place of any of its name.
func (x *Index) Add(o *object.Object) {
	content := gjson.Parse(o.JSON())
	spec := content.Get("spec")
	e := entry{o, unique.Make(spec.Get("gate.uid").Str), unique.Make(spec.Get("revision").Str), spec.Get("decision").Str != string(v1alpha1.Approved)}
	gate := gateOf(content.Raw)
	x.remove(gate, o.Name())
	if !e.rejects && (content.Get("metadata.deletionTimestamp").Exists() || o.Labels().Has(RestoredLabel)) {
		return
	}
	if x.byGate == nil {
		x.byGate = map[string][]entry{}
	}
	x.byGate[gate] = append(x.byGate[gate], e) // past the end of any list that a step has
}

func (x *Index) remove(gate, name string) {
	entries := x.byGate[gate]
	switch at := slices.IndexFunc(entries, func(e entry) bool { return e.object.Name() == name }); {
	case at < 0:
	case len(entries) == 1:
		delete(x.byGate, gate)
	default:
		x.byGate[gate] = slices.Concat(entries[:at], entries[at+1:])
	}
}

// For returns the evidence for a gate, but for the policy. A gate with no UID, as in a file, takes all of its name.
func (x *Index) For(gate, uid string) evaluator.Approvals {
	entries := x.byGate[gate]
	isFor := func(e entry) bool { return uid == "" || e.uid.Value() == uid }
	found := evaluator.Approvals{Decisions: func(revision string) (decisions []evaluator.Decision) {
		for _, e := range entries {
			if isFor(e) && e.revision.Value() == revision {
				decisions = append(decisions, decode(e.object))
			}
		}
		return decisions
	}}
	for _, e := range entries {
		if e.rejects && isFor(e) {
			found.Contested = append(found.Contested, e.revision.Value())
		}
	}
	return found
}

func decode(o *object.Object) (d evaluator.Decision) {
	content := gjson.Parse(o.JSON())
	_ = json.Unmarshal([]byte(content.Get("spec").Raw), &d.GateApprovalSpec) // the CRD has checked it
	d.Created = content.Get("metadata.creationTimestamp").Time()
	return d
}
