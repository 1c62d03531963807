// Package warnings finds what is legal in a gate, but almost surely not meant.
package warnings

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/evaluator"
)

// World is where a gate's targets are. What it cannot tell gets no warning.
type World interface {
	// Kinds maps those of a group version to whether they have namespaces.
	Kinds(ctx context.Context, version schema.GroupVersion) map[string]bool
	// MissingNamespace completes a sentence about the namespace of a read, or is "" if it may well exist.
	MissingNamespace(ctx context.Context, read evaluator.Read) string
}

// For lists the warnings about a gate in namespace. Each starts with a path in its spec.
func For(ctx context.Context, program *evaluator.Program, namespace string, world World) []string {
	all := program.Warnings()
	for i, read := range program.Reads(namespace) {
		if read.Field != "" {
			break // the targets' reads come first
		}
		if read.Cluster != "" {
			continue
		}
		kinds := world.Kinds(ctx, read.Kind.GroupVersion())
		if right := Respell(read.Kind.Kind, kinds); right != "" {
			all = append(all, fmt.Sprintf("%s.targets[%d].selector.kind: %s is in the wrong case: write %s", program.RulesPath(), i, read.Kind.Kind, right))
		}
		if namespaced, known := kinds[read.Kind.Kind]; read.Namespace == "" || read.Namespace == namespace || known && !namespaced {
			continue
		}
		if missing := world.MissingNamespace(ctx, read); missing != "" {
			all = append(all, fmt.Sprintf("%s.targets[%d].selector.namespace: namespace %s %s, so the target finds nothing", program.RulesPath(), i, read.Namespace, missing))
		}
	}
	return all
}

// Respell returns the right spelling of a kind that is in the wrong case, or "".
func Respell(kind string, kinds map[string]bool) (right string) {
	if _, known := kinds[kind]; known {
		return ""
	}
	for name := range kinds {
		if strings.EqualFold(name, kind) {
			right = max(right, name)
		}
	}
	return right
}
