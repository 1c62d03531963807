package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/testing/testenv"
)

var (
	gateVersion = schema.GroupVersion{Group: "gate.sh", Version: "v1alpha1"}
	CRDDir      = filepath.Join(Root, "manifests", "crds")
)

// Plane is a control plane with the CRDs installed, and a watcher that keeps every version of every gate.
type Plane struct {
	*testenv.Cluster
	Client  kubernetes.Interface
	dynamic dynamic.Interface

	resources    sync.Map // schema.GroupVersionKind to metav1.APIResource
	stopWatching context.CancelFunc

	mu      sync.Mutex
	history map[types.UID][]Snapshot
}

// planeGOGC spares a control plane about a fifth of its processor time.
const planeGOGC = 300

func dataDir() string { return filepath.Join(BinDir, "etcd-data") }

// saveData installs the CRDs once for all of a site's control planes.
func saveData() error {
	crds := []string{CRDDir, filepath.Join(Root, "e2e", "harness", "testdata", "widgets.yaml")}
	cluster, err := testenv.Start(context.Background(), testenv.Options{CRDs: crds, GOGC: planeGOGC})
	if err != nil {
		return err
	}
	return cluster.SaveData(dataDir())
}

func startCluster() (*testenv.Cluster, error) {
	return testenv.Start(context.Background(), testenv.Options{Data: dataDir(), GOGC: planeGOGC})
}

func attachPlane(dir string) (*Plane, error) {
	cluster, err := testenv.Attach(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	return watchPlane(cluster)
}

// watchPlane starts the watcher, which runs until stopWatching is called.
func watchPlane(cluster *testenv.Cluster) (*Plane, error) {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Plane{
		Cluster:      cluster,
		Client:       kubernetes.NewForConfigOrDie(cluster.Config),
		dynamic:      dynamic.NewForConfigOrDie(cluster.Config),
		stopWatching: cancel,
		history:      map[types.UID][]Snapshot{},
	}
	factory := dynamicinformer.NewDynamicSharedInformerFactory(p.dynamic, 0)
	for _, resource := range []string{"gates", "clustergates"} {
		_, err := factory.ForResource(gateVersion.WithResource(resource)).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    p.record,
			UpdateFunc: func(_, object any) { p.record(object) },
		})
		if err != nil {
			cancel()
			return nil, err
		}
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return p, nil
}

func (p *Plane) record(object any) {
	u := object.(*unstructured.Unstructured)
	var next Snapshot
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &next); err != nil {
		panic(fmt.Sprintf("the status of gate %s does not have the documented shape: %v", u.GetName(), err))
	}
	next.Seen = time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	past := p.history[u.GetUID()]
	// A fresh list repeats the last version.
	if len(past) == 0 || past[len(past)-1].Metadata.ResourceVersion != u.GetResourceVersion() {
		p.history[u.GetUID()] = append(past, next)
	}
}

func (p *Plane) Snapshots(uid types.UID) []Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.history[uid])
}

// resource looks a kind up in its own group version, which works while other groups are broken.
func (p *Plane) resource(kind schema.GroupVersionKind) (metav1.APIResource, error) {
	if known, ok := p.resources.Load(kind); ok {
		return known.(metav1.APIResource), nil
	}
	list, err := p.Client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return metav1.APIResource{}, fmt.Errorf("discover %s: %w", kind, err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			p.resources.Store(kind, resource)
			return resource, nil
		}
	}
	return metav1.APIResource{}, fmt.Errorf("%s is not served", kind)
}
