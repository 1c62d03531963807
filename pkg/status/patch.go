package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// All of these are JSON patches for the status subresource. next is a status as JSON.

// Patch replaces the whole status. It fails with a conflict if anything of the gate has changed.
func Patch(gate *object.Object, next []byte) []byte {
	return fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`, gate.ResourceVersion(), next)
}

// PatchDespiteMetadata does the same, but fails only if the gate has another spec or status by now, or is another gate.
// It is dearer for the API server.
func PatchDespiteMetadata(gate *object.Object, next []byte) []byte {
	status := []string{"status"}
	if !gate.Whole() { // it has these in full
		status = []string{"status.state", "status.observedGeneration", "status.specHash", "status.history", "status.passedRevisions", "status.withdrawnRevisions"}
	}
	return fmt.Appendf(tests(gate, append(status, "metadata.generation")...), `{"op":"add","path":"/status","value":%s}]`, next)
}

// PatchRejections withdraws a verdict's rejected revisions, whatever the spec is by now, and leaves the stored verdict
// as it is. It is nil if that would change nothing.
func PatchRejections(gate *object.Object, stored *v1alpha1.GateStatus, v *evaluator.Verdict, now time.Time) []byte {
	next := *stored
	for _, revision := range v.Revisions.Rejected {
		reject(&next, revision)
	}
	if slices.Equal(next.WithdrawnRevisions, stored.WithdrawnRevisions) {
		return nil
	}
	if rejections := newRejections(&next, stored, v); len(rejections) > 0 {
		entry := newEntry(stored, now)
		entry.Events, entry.Rejections = []v1alpha1.EventType{v1alpha1.EventRejected}, rejections
		if len(stored.History) > 0 && stored.History[0].Reason == entry.Reason {
			entry.By, entry.Verified = stored.History[0].By, stored.History[0].Verified
		}
		addEntry(&next, entry)
	}
	patch := tests(gate, "status.passedRevisions", "status.withdrawnRevisions", "status.history")
	return fmt.Appendf(patch, "%s,%s,%s,%s]",
		add("passedRevisions", append([]v1alpha1.PassedRevision{}, next.PassedRevisions...)), add("withdrawnRevisions", next.WithdrawnRevisions),
		add("history", append([]v1alpha1.HistoryEntry{}, next.History...)), add("droppedEvents", next.DroppedEvents))
}

// add is the operation that sets one field of the status.
func add[T any](field string, value T) []byte {
	text, _ := json.Marshal(value) // a status has nothing that JSON lacks
	return fmt.Appendf(nil, `{"op":"add","path":"/status/%s","value":%s}`, field, text)
}

// tests starts a patch that fails unless this is the same gate, and some of its fields are as they were.
func tests(gate *object.Object, fields ...string) []byte {
	patch := []byte("[")
	gate.Peek(func(text string) {
		for _, field := range append(fields, "metadata.uid") {
			patch = fmt.Appendf(patch, `{"op":"test","path":"/%s","value":%s},`, strings.ReplaceAll(field, ".", "/"), cmp.Or(gjson.Get(text, field).Raw, "null"))
		}
	})
	return patch
}
