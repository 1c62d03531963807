package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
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

// PatchRejections withdraws revisions, whatever the spec is by now, and leaves the verdict as it is. It is nil if
// that would change nothing.
func PatchRejections(gate *object.Object, stored *v1alpha1.GateStatus, rejected []string) []byte {
	next := *stored
	for _, revision := range rejected {
		reject(&next, revision)
	}
	if slices.Equal(next.WithdrawnRevisions, stored.WithdrawnRevisions) {
		return nil
	}
	// Both were decoded from JSON.
	passed, _ := json.Marshal(append([]v1alpha1.PassedRevision{}, next.PassedRevisions...))
	withdrawn, _ := json.Marshal(next.WithdrawnRevisions)
	return fmt.Appendf(tests(gate, "status.passedRevisions", "status.withdrawnRevisions"),
		`{"op":"add","path":"/status/passedRevisions","value":%s},{"op":"add","path":"/status/withdrawnRevisions","value":%s}]`, passed, withdrawn)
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
