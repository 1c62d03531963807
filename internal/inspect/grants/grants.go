// Package grants finds the grants that a cluster's Gates need and lack. It goes by specs and classes alone, so no
// controller has to run.
package grants

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Survey is what Find has found. All of its lists are sorted.
type Survey struct {
	Lacking []Grant
	// Warnings tell what is left out, and what a grant alone will not mend.
	Warnings []string
}

// Grant is a need, with the Gates that have it, each as namespace/name.
type Grant struct {
	access.Need
	Gates []string
	// SensitiveFor are those of them that make only sensitive reads with it.
	SensitiveFor []string
}

// users are the Gates that have one need, and those among them that have it for a routine read.
type users struct{ all, routine sets.Set[string] }

type finder struct {
	*cluster
	mode  access.Mode
	needs map[access.Need]users
	// quota has, for each tenant, what takes a place in its --reads-per-namespace.
	quota    map[string]sets.Set[string]
	warnings sets.Set[string]
}

// Find surveys the Gates of a namespace, or ("") of all. ClusterGates need no grant.
func Find(ctx context.Context, config *rest.Config, namespace string, mode access.Mode) (Survey, error) {
	c, err := newCluster(config)
	if err != nil {
		return Survey{}, err
	}
	f := &finder{cluster: c, mode: mode, needs: map[access.Need]users{}, quota: map[string]sets.Set[string]{}, warnings: sets.New[string]()}
	err = c.eachGate(ctx, namespace, func(gate *unstructured.Unstructured) error { return f.addGate(ctx, gate) })
	if err != nil {
		return Survey{}, err
	}
	lacking, err := f.lacking(ctx)
	if err != nil {
		return Survey{}, err
	}
	for tenant, used := range f.quota {
		if len(used) > access.DefaultReadsPerNamespace {
			f.warn("with these grants the Gates of %s need --reads-per-namespace=%d, which is above its default: raise it, or grant get on whole resources", tenant, len(used))
		}
	}
	return Survey{lacking, sets.List(f.warnings)}, nil
}

func (f *finder) warn(format string, args ...any) { f.warnings.Insert(fmt.Sprintf(format, args...)) }

func (f *finder) addGate(ctx context.Context, gate *unstructured.Unstructured) error {
	key := types.NamespacedName{Namespace: gate.GetNamespace(), Name: gate.GetName()}
	program, err := f.compile(ctx, key, gate)
	if err != nil {
		return err
	}
	if err := program.Err(); err != nil {
		f.warn("Gate %s is left out: %v", key, err)
		return nil
	}
	if f.quota[key.Namespace] == nil {
		f.quota[key.Namespace] = sets.New[string]()
	}
	for _, read := range program.Reads(key.Namespace) {
		f.addRead(ctx, key, read)
	}
	for _, ref := range program.TokenSecrets() {
		ref.Namespace = cmp.Or(ref.Namespace, key.Namespace)
		// No grant lets a Gate use the token of another namespace.
		if need, needed := f.mode.NeedForToken(key.Namespace, ref); needed && ref.Namespace == key.Namespace {
			f.add(need, key, true)
		}
	}
	return nil
}

func (f *finder) compile(ctx context.Context, key types.NamespacedName, gate *unstructured.Unstructured) (*evaluator.Program, error) {
	text, err := gate.MarshalJSON()
	if err != nil {
		return nil, err
	}
	program := evaluator.Compile([]byte(gjson.GetBytes(text, "spec").Raw))
	if program.LacksClass() {
		class, err := f.class(ctx, program.ClassName())
		if err != nil {
			return nil, err
		}
		program = program.WithClass(class, nil)
	}
	program = program.For(key)
	if gate.GetLabels()[v1alpha1.LockedLabel] == "true" {
		program = program.Locked()
	}
	return program, nil
}

func (f *finder) addRead(ctx context.Context, gate types.NamespacedName, read evaluator.Read) {
	f.quota[gate.Namespace].Insert(access.ReadKey(gate.Namespace, read))
	resource, err := f.resource(ctx, read.Kind)
	if err != nil {
		f.warn("a read of Gate %s is left out: %v", gate, err)
		return
	}
	namespace, _ := read.In(gate.Namespace, resource.Namespaced) // only a ClusterGate can have a problem with that
	if need, needed := f.mode.Need(gate.Namespace, read, resource.Name, namespace); needed {
		f.add(need, gate, access.IsSensitive(gate.Namespace, read, namespace))
	}
}

func (f *finder) add(need access.Need, gate types.NamespacedName, sensitive bool) {
	if _, known := f.needs[need]; !known {
		f.needs[need] = users{sets.New[string](), sets.New[string]()}
	}
	f.needs[need].all.Insert(gate.String())
	if !sensitive {
		f.needs[need].routine.Insert(gate.String())
	}
}

func (f *finder) lacking(ctx context.Context) (lacking []Grant, _ error) {
	inOrder := func(a, b access.Need) int {
		return cmp.Or(cmp.Compare(a.Tenant(), b.Tenant()), cmp.Compare(a.Namespace(), b.Namespace()), cmp.Compare(a.String(), b.String()))
	}
	for _, need := range slices.SortedFunc(maps.Keys(f.needs), inOrder) {
		granted, err := f.isGranted(ctx, need.AnyName())
		if err == nil && !granted && need != need.AnyName() {
			f.quota[need.Tenant()].Insert(need.String())
			granted, err = f.isGranted(ctx, need)
		}
		if err != nil {
			return nil, err
		} else if granted {
			continue
		}
		users := f.needs[need]
		grant := Grant{need, sets.List(users.all), sets.List(users.all.Difference(users.routine))}
		if f.isAbsent(ctx, need.Namespace()) {
			f.warn("the grant to %s, for Gate %s, is left out: namespace %s does not exist, or is being deleted", need, strings.Join(grant.Gates, ", "), need.Namespace())
		} else {
			lacking = append(lacking, grant)
		}
	}
	return lacking, nil
}
