package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestAnApprovalDoesNotSurviveAnEditThatLetsMoreThrough(t *testing.T) {
	for before, after := range map[string]string{
		`{field: spec.revision, notIn: [v1, v2]}`:       `{field: spec.revision, notIn: ["v1,v2"]}`,
		`{field: spec.revision, notIn: "v1, v2"}`:       `{field: spec.revision, notIn: [v1, " v2"]}`,
		`{field: spec.params.frozen, notEquals: true}`:  `{field: spec.params.frozen, notEquals: "true"}`,
		`{field: spec.params.frozen, notIn: [a, true]}`: `{field: spec.params.frozen, notIn: [a, "true"]}`,
	} {
		const spec = `revision: v2, params: {frozen: "yes"}, when: [{approval: {}}, %s]`
		play(t, fmt.Sprintf(spec, before), func(w *world) {
			w.settle()
			w.approve("v2", "a")
			w.edit(fmt.Sprintf(spec, after))
			w.notice()
			fixture.Equal(t, after, w.status.State, v1alpha1.Closed)
			w.says("is for another spec")
		})
	}
}

// A released controller stored for a bare boolean the hashes that a quoted one has.
func TestHashesThatAReleaseHasStoredAreReplacedOnce(t *testing.T) {
	const quoted = `targets: [{name: Lamp, latch: true, selector: {apiVersion: v1, kind: ConfigMap, name: lamp},
		validators: [{when: [{field: data.state, equals: lit}, {field: data.broken, notEquals: "true"}]}]}],
		when: [{approval: {}}], consolidation: {for: 30m}, deadline: 2h, `
	bare := strings.Replace(quoted, `"true"`, "true", 1)
	for _, ofClass := range []bool{false, true} {
		spec := map[bool]string{false: quoted, true: "className: c, "}[ofClass]
		play(t, spec+"revision: v1", func(w *world) {
			w.setClass(quoted, lit)
			w.approve("v1", "a")
			w.see(dark)
			w.pass(19 * time.Minute)
			released := *w.status.DeepCopy()

			if !ofClass {
				w.spec = bare + "revision: v1"
			}
			w.gate.Release()
			w.start()
			w.class.generation, w.writes = 0, nil
			w.setClass(bare, dark)
			w.restart(dark)
			fixture.Equal(t, "writes", len(w.writes), 1)
			if w.status.SpecHash == released.SpecHash || w.status.LatchedTargets["Lamp"] == released.LatchedTargets["Lamp"] {
				t.Errorf("the hashes are still %s and %s", w.status.SpecHash, w.status.LatchedTargets)
			}
			released.SpecHash, released.LatchedTargets = w.status.SpecHash, w.status.LatchedTargets
			fixture.Equal(t, "the rest of the status", w.status, released)
			w.pass(10 * time.Minute)
			fixture.Equal(t, "state", w.status.State, v1alpha1.Opened)
		})
	}
}

func TestAFormerSubjectOutlastsATimeOverBudget(t *testing.T) {
	const quoted = `revision: v1, when: [{approval: {}}, {field: metadata.name, notEquals: "true"}]`
	play(t, quoted, func(w *world) {
		w.settle()
		w.approve("v1", "a")
		w.spec = strings.Replace(quoted, `"true"`, "true", 1)
		for _, c := range []struct {
			bytes int
			want  v1alpha1.State
		}{{0, v1alpha1.Opened}, {1, v1alpha1.Closed}, {0, v1alpha1.Opened}} {
			w.opts.BytesPerGate = c.bytes
			w.restart(dark)
			w.pass(time.Minute)
			fixture.Equal(t, fmt.Sprint("state with a budget of ", c.bytes), w.status.State, c.want)
		}
	})
}
