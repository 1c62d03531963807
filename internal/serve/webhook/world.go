package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// Tenants choose what is asked, so the requests for warnings have a rate of their own. Past it, gates get fewer warnings.
const warningQPS, warningBurst = 20, 100

// ClusterWorld asks the API server, and tells a Gate no more than its tenancy mode lets it read.
func ClusterWorld(config *rest.Config, mode access.Mode) (World, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = warningQPS, warningBurst
	clients, err := warnings.Connect(config)
	return func(namespace string) warnings.World {
		if mode.RevealsNamespaces(namespace) {
			return clients.Cluster()
		}
		return kindsOnly{clients.Cluster()}
	}, err
}

type kindsOnly struct{ warnings.World }

func (kindsOnly) MissingNamespace(context.Context, evaluator.Read) string { return "" }

type unknownWorld struct{ kindsOnly }

func (unknownWorld) Kinds(context.Context, schema.GroupVersion) map[string]bool { return nil }

// CachedPeers returns those of the cached gates that a gate could read for a census of its own kind. If the
// checkpoint would not let it, there are none.
func CachedPeers(gates func() []*object.Object, checkpoint *access.Checkpoint) Peers {
	return func(ctx context.Context, namespace string, read evaluator.Read) []*object.Object {
		within, _ := read.In(namespace, namespace != "")
		if checkpoint.AwaitList(ctx, namespace, read, v1alpha1.ResourceFor(namespace).Resource, within) != nil {
			return nil
		}
		return slices.DeleteFunc(gates(), func(o *object.Object) bool {
			return (o.Namespace() == "") != (namespace == "") || within != "" && o.Namespace() != within
		})
	}
}
