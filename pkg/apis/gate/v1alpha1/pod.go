package v1alpha1

// A Pod waits for a gate through an entry of its spec.schedulingGates: one of these prefixes, and the gate's name.
const (
	GateEntryPrefix        = "gate.sh/"
	ClusterGateEntryPrefix = "clustergate.gate.sh/"
)

// RevisionAnnotation makes a Pod wait until its gates are at that revision too, or have passed it.
const RevisionAnnotation = "gate.sh/revision"

// EntryFor returns the scheduling gate by which a Pod waits for a Gate or, with no namespace, a ClusterGate.
func EntryFor(namespace, name string) string {
	if namespace == "" {
		return ClusterGateEntryPrefix + name
	}
	return GateEntryPrefix + name
}
