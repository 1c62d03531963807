// Package inspect reads gates as data: their state, what blocks them, and how they depend on each other. It reads with
// the caller's rights and prints nothing. Start at explain.go for one gate, and at trace.go for many.
package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Gate is a stored gate with the gates that it selects.
type Gate struct {
	v1alpha1.Gate
	title string
	// cluster is the name of the RemoteCluster that it is in, or "".
	cluster string
	// whenFailed is zero unless the gate has that rule.
	whenFailed Query
	// needs has an entry for each target that selects gates, by the target's index.
	needs map[int]Query
	// asksPassed are those of them that name a gate, and ask it with passed.
	asksPassed []Query
	// classMark says why its class could not be read. Otherwise Spec has the rules of that.
	classMark    Mark
	classContact Contact
	// classVersion tells whether the rules are still those of the class.
	classVersion    string
	classGeneration int64
	// windows are the time conditions of the gate's own when and or.
	windows condition.Windows
	// reads has an entry for each target, unless the rules are invalid.
	reads []evaluator.Read
}

func (g *Gate) key() types.NamespacedName {
	return types.NamespacedName{Namespace: g.Namespace, Name: g.Name}
}

// Title names the gate for people, with its cluster if that is another.
func (g *Gate) Title() string { return g.title }

// Query selects just this gate.
func (g *Gate) Query() Query {
	q := QueryFor(g.key())
	q.Cluster = g.cluster
	return q
}

// approveCommand names the context of another cluster.
func (g *Gate) approveCommand() string {
	command := approveCommand(&g.Gate)
	if command != "" && g.cluster != "" {
		command += " --context " + g.cluster
	}
	return command
}

func targetName(g *Gate, i int) string {
	return cmp.Or(g.Spec.Targets[i].Name, "Target"+strconv.Itoa(i+1))
}

func (g *Gate) wantedOfTargets() metav1.ConditionStatus {
	if g.Spec.Operation.Invert {
		return metav1.ConditionFalse
	}
	return metav1.ConditionTrue
}

// evaluated reports whether the status is about the current spec.
func (g *Gate) evaluated() bool {
	return g.Status.State != "" && IsCurrent(&g.Gate)
}

// Title names a gate for people.
func Title(key types.NamespacedName) string {
	return v1alpha1.KindFor(key.Namespace).Kind + " " + strings.TrimPrefix(key.String(), "/")
}

// Get reads one gate, without its class.
func Get(ctx context.Context, client dynamic.Interface, key types.NamespacedName) (v1alpha1.Gate, error) {
	stored, err := QueryFor(key).Client(client).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return v1alpha1.Gate{}, fmt.Errorf("%s: %w", Title(key), err)
	}
	return Decode(stored), nil
}

// Decode reads as much of a gate as it can.
func Decode(u *unstructured.Unstructured) v1alpha1.Gate { return parseGateJSON(jsonOf(u)) }

func jsonOf(u *unstructured.Unstructured) string {
	text, _ := json.Marshal(u.Object) // it was decoded from JSON
	return string(text)
}

// parseGateJSON reads each part by itself, so that an unreadable spec does not hide the status.
func parseGateJSON(text string) (gate v1alpha1.Gate) {
	parts := map[string]any{"apiVersion": &gate.APIVersion, "kind": &gate.Kind, "metadata": &gate.ObjectMeta, "spec": &gate.Spec, "status": &gate.Status}
	for name, part := range gjson.Parse(text).ForEach {
		_ = json.Unmarshal([]byte(part.Raw), parts[name.Str])
	}
	return gate
}

// CompareKeys sorts by namespace, and then by name.
func CompareKeys(a, b types.NamespacedName) int {
	if a.Namespace == b.Namespace {
		return cmp.Compare(a.Name, b.Name)
	}
	return cmp.Compare(a.Namespace+"/", b.Namespace+"/")
}

// inCluster ends a title.
func inCluster(cluster string) string {
	if cluster == "" {
		return ""
	}
	return " in cluster " + cluster
}
