package harness

import (
	"path/filepath"
	"strings"
	"time"
)

var PoliciesDir = filepath.Join(Root, "manifests", "policies")

// Install applies the shipped kustomization to a Dedicated sandbox's cluster, with the components that are named.
func (s *Sandbox) Install(components ...string) {
	s.T.Helper()
	Must(s.T, s.Cluster.Install(s.T.Context(), components...))
}

// StartInstalled runs a controller for the whole cluster, with only the rights that the install gives it.
func (s *Sandbox) StartInstalled(flags ...string) *Controller {
	s.T.Helper()
	c := s.Launch(s.Account("gate-system", "gate-controller").OwnKubeconfig, nil, append(flags, "--namespaces=")...)
	Eventually(s.T, c.Ready)
	return c
}

// WaitForPolicies returns once what is created from now on counts as checked.
func (s *Sandbox) WaitForPolicies() {
	for created := range strings.FieldsSeq(s.RunKubectl("get", "--ignore-not-found", "-f", PoliciesDir, "-o", "jsonpath={.items[*].metadata.creationTimestamp}")) {
		at, err := time.Parse(time.RFC3339, created)
		Must(s.T, err)
		time.Sleep(time.Until(at.Add(10 * time.Second))) // the rule is by the clock
	}
}

// RemoveCRDs takes ours out of a Dedicated sandbox's cluster. If the API server's first try at finalizing one fails
// and its second conflicts, it waits minutes for a third, unless the CRD changes.
func (s *Sandbox) RemoveCRDs() {
	s.T.Helper()
	s.RunKubectl("delete", "--wait=false", "--ignore-not-found", "-f", CRDDir)
	Eventually(s.T, func() error {
		left := strings.Fields(s.RunKubectl("get", "--ignore-not-found", "-o=name", "-f", CRDDir))
		for _, crd := range left {
			_, _ = s.TryKubectl("annotate", "--overwrite", crd, "marker="+MarkerName()) // it may be gone by now
		}
		return Expect(len(left) == 0, "%v are left", left)
	})
}
