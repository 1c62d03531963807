// Package entry names the entries of a Pod's spec.schedulingGates by which it waits for gates.
package entry

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const gatePrefix, clusterGatePrefix = "gate.sh/", "clustergate.gate.sh/"

// For takes a key with no namespace for a ClusterGate.
func For(gate types.NamespacedName) string {
	if gate.Namespace == "" {
		return clusterGatePrefix + gate.Name
	}
	return gatePrefix + gate.Name
}

// Gate is the converse of For, for a Pod in a namespace. It is false for someone else's entry.
func Gate(namespace, entry string) (types.NamespacedName, bool) {
	if name, ok := strings.CutPrefix(entry, gatePrefix); ok {
		return types.NamespacedName{Namespace: namespace, Name: name}, true
	}
	name, ok := strings.CutPrefix(entry, clusterGatePrefix)
	return types.NamespacedName{Name: name}, ok
}
