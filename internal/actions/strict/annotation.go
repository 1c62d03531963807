package strict

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/internal/rules/image"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// The chart's policies know both of these.
const (
	finalizer = "gate.sh/guarded-images"
	keyPrefix = "guarded.gate.sh/"
)

// annotationKey has a hash, since a gate's name may be too long for a key.
func annotationKey(gateName string) string {
	sum := sha256.Sum256([]byte(gateName))
	return fmt.Sprintf("%s%x", keyPrefix, sum[:8])
}

// gateNameIn reads the value of an annotation.
func gateNameIn(value string) string {
	name, _, _ := strings.Cut(value, ":")
	return name
}

func isLockedAndGuarding(gate labels.Labels) bool {
	return gate.Get(v1alpha1.LockedLabel) == "true" && gate.Get(v1alpha1.GuardingLabel) == "true"
}

// mayHaveFinalizer spares decoding the gate.
func mayHaveFinalizer(gate *object.Object) (found bool) {
	gate.Peek(func(json string) { found = strings.Contains(json, finalizer) })
	return found
}

// guardingGate is what matters of a gate here. It is zero for one that does not exist.
type guardingGate struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Guards []v1alpha1.Guard `json:"guards"`
	} `json:"spec"`
}

// annotationValue is such as "api: registry.example.com/shop/api", or "" if the gate vouches for no repository.
func (g *guardingGate) annotationValue() string {
	var names []string
	for _, guard := range g.Spec.Guards {
		names = append(names, image.GuardedNames(guard)...)
	}
	if len(names) == 0 || !isLockedAndGuarding(labels.Set(g.Labels)) || g.DeletionTimestamp != nil {
		return ""
	}
	slices.Sort(names)
	return g.Name + ": " + strings.Join(slices.Compact(names), " ")
}
