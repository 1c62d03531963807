package operate

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
)

// TestWholeCluster holds the cases that disturb a whole control plane. They take turns on one.
func TestWholeCluster(t *testing.T) {
	cluster := Dedicated(t).Plane
	const everywhere = "--namespaces="

	t.Run("the CRDs install with either kind of apply", func(t *testing.T) {
		s := cluster.Sandbox(t)
		s.RunKubectl("apply", "-f", CRDDir)
		s.RunKubectl("apply", "--server-side", "-f", CRDDir)
		AssertContains(t, s.RunKubectl("api-resources", "--api-group=gate.sh", "-o", "name"), "clustergates.gate.sh\ngateapprovals.gate.sh\ngateclasses.gate.sh\ngatenotifiers.gate.sh\ngaterecords.gate.sh\ngates.gate.sh")
	})

	t.Run("an API server restart closes nothing", func(t *testing.T) {
		s := cluster.Sandbox(t)
		c := s.Launch(s.Kubeconfig, nil, everywhere)
		Eventually(t, c.Ready)
		s.Lamp("steady", Lit)
		a := s.Lamp("a", Dark)
		steady, changed := s.Gate("steady", OnLamp("steady")), s.Gate("changed", OnLamp("a"))
		follower := s.ClusterGate("follower", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: $NS, name: steady}`, `{matchCondition: {type: Opened}}`))
		follower.WaitOpened()
		changed.WaitNotMet()
		steady.WaitEvents(Opened)
		follower.WaitEvents(Opened)

		Must(t, s.RestartAPIServer(t.Context()))
		a.Set(Lit)
		changed.WaitOpened()
		steady.AssertNeverClosedAgain()
		follower.AssertNeverClosedAgain()
		// The watcher may have missed versions, but the gates' own record would show a blink.
		steady.WaitEvents(Opened)
		follower.WaitEvents(Opened)
	})

	t.Run("a gate that cannot be decoded stops no other", func(t *testing.T) {
		s := cluster.Sandbox(t)
		loosenGateSchema(s)
		var bad *Applied
		Eventually(t, func() (err error) {
			bad, err = s.TryApply(s.GateManifest("Gate", "bad", `targets: a string`))
			return err
		})
		s.Lamp("a", Lit)
		before := s.Gate("before", OnLamp("a"))

		Eventually(t, s.Launch(s.Kubeconfig, nil, everywhere).Ready)
		before.WaitOpened()
		AssertContains(t, Gate{Applied: bad}.WaitReason(InvalidSpec).Message(), "targets")

		// The same through the watch, for a gate that is open.
		before.Patch(`spec: {evaluationPeriod: 99999999999h}`)
		before.WaitReason(InvalidSpec)
		s.Gate("after", OnLamp("a")).WaitOpened()
		s.Gate("bad", OnLamp("a")).WaitOpened()
	})
}

// loosenGateSchema lets the API server store any spec, as an older or foreign CRD might have.
func loosenGateSchema(s *Sandbox) {
	crds := s.ClientFor(s.Parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}`))
	crd, err := crds.Get(s.T.Context(), "gates.gate.sh", metav1.GetOptions{})
	Must(s.T, err)
	versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
	Must(s.T, err)
	anything := map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	Must(s.T, unstructured.SetNestedMap(versions[0].(map[string]any), anything, "schema", "openAPIV3Schema", "properties", "spec"))
	Must(s.T, unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions"))
	_, err = crds.Update(s.T.Context(), crd, metav1.UpdateOptions{})
	Must(s.T, err)
}
