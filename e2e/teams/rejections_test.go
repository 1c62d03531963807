package teams

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestNothingPutsOffTheWithdrawalOfARejectedRevision(t *testing.T) {
	const earlier = `{apiVersion: gate.sh/v1alpha1, kind: Gate, name: earlier}`
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	s.Gate("earlier", "revision: v1\nwhen: [{field: metadata.name, exists: true}]")
	// An approval would need the policy. A rejection does not.
	const rules = "revision: v1\nor: [{approval: {}}, {field: metadata.name, exists: true}]\n"
	for name, spoil := range map[string]func(g Gate){
		"invalid": func(g Gate) {
			g.Patch(`spec: {revision: null}`)
			g.WaitReason(InvalidSpec)
		},
		"edited-before-each-write": func(g Gate) {
			var edits atomic.Int64
			t.Cleanup(proxy.Before(func(r testenv.Request) bool { return IsStatusWrite(r) && strings.Contains(r.Path, g.GetName()+"/") }, func() {
				patch := fmt.Appendf(nil, `{"spec":{"revision":"v2.%d"}}`, edits.Add(1))
				_, _ = g.Client.Patch(t.Context(), g.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}) // the last is cut off
			}))
		},
	} {
		g := s.Gate(name, rules+On(earlier, `{passed: {}}`))
		later := s.Gate(name+"-later", "revision: v1\n"+On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: `+name+`}`, `{passed: {}}`))
		later.WaitOpened()
		spoil(g)
		s.Apply(fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: GateApproval, metadata: {name: %[1]s},
			spec: {gate: {name: %[1]s, uid: %[2]s}, revision: v1, decision: Rejected, by: {username: sre-1}}}`, name, g.GetUID()))
		later.WaitFor("a closing", func(s Status) bool { return s.State == Closed })
	}
}
