//go:build unix

package informers

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/pkg/object"
)

const fleetSize = 50_000

var gates = Query{Resource: Resource{schema.GroupVersionKind{Group: "gate.sh", Version: "v1alpha1", Kind: "Gate"}, "gates", true}}

// fleet is the streaming list of fleetSize gates, 100 to a namespace.
var fleet = sync.OnceValue(func() (events []byte) {
	const condition = `{"lastTransitionTime":"2026-01-01T10:00:00Z","message":"all rules hold","observedGeneration":1,"reason":"GateConditionMet","status":"True","type":"%s"}`
	random := rand.New(rand.NewPCG(1, 1))
	for i := range fleetSize {
		events = fmt.Appendf(events, `{"type":"ADDED","object":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate","metadata":{"creationTimestamp":"2026-01-01T10:00:00Z","generation":1,`+
			`"managedFields":[{"apiVersion":"gate.sh/v1alpha1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{".":{},"f:targets":{}}},"manager":"kubectl","operation":"Update","time":"2026-01-01T10:00:00Z"},`+
			`{"apiVersion":"gate.sh/v1alpha1","fieldsType":"FieldsV1","fieldsV1":{"f:status":{".":{},"f:conditions":{},"f:history":{},"f:state":{}}},"manager":"gate-controller","operation":"Update","subresource":"status","time":"2026-01-01T10:00:00Z"}],`+
			`"name":"gate-%d","namespace":"team-%d","resourceVersion":"%d","uid":"%016x%016x"},`+
			`"spec":{"targets":[{"name":"app","selector":{"apiVersion":"apps/v1","kind":"Deployment","name":"app-%d"},"validators":[{"matchCondition":{"status":"True","type":"Available"}}]}]},`+
			`"status":{"conditions":[`+condition+`,`+condition+`,`+condition+`],"history":[{"message":"all rules hold","reason":"GateConditionMet","state":"Opened","time":"2026-01-01T10:00:00Z"}],`+
			`"observedGeneration":1,"specHash":"%016x","state":"Opened","targetConditions":[`+condition+`]}}}`+"\n",
			i, i/100, i+1, random.Uint64(), random.Uint64(), i, "Opened", "Closed", "Ready", random.Uint64(), "app")
	}
	return append(events, `{"type":"BOOKMARK","object":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate","metadata":{"annotations":{"k8s.io/initial-events-end":"true"},"resourceVersion":"99999"}}}`...)
})

// fleetServer responds to every watch with the fleet, and has each but the last expire. It allocates next to nothing.
func fleetServer(lists int) (_ *rest.Config, sent <-chan struct{}) {
	done := make(chan struct{})
	return &rest.Config{Host: "http://fleet.invalid", Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		lists--
		last := lists == 0
		tail, w := io.Pipe()
		go func() {
			defer w.Close()
			if !last {
				_, _ = io.WriteString(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
				return
			}
			_, _ = io.WriteString(w, "\n")
			close(done)
			<-r.Context().Done()
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(bytes.NewReader(fleet()), tail))}, nil
	})}, done
}

// A loader returns once it has the fleet, and holds it until ctx ends.
type loader func(ctx context.Context, b *testing.B, config *rest.Config)

func loadCache(ctx context.Context, b *testing.B, config *rest.Config) {
	c, err := New(Options{Config: config, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	context.AfterFunc(ctx, c.Close)
	for v := c.View(gates); v.Health().Phase != Ready; {
		time.Sleep(10 * time.Millisecond)
	}
}

// loadSharedInformer is the usual way, with a transform to the same compact form.
func loadSharedInformer(ctx context.Context, b *testing.B, config *rest.Config) {
	resource, byNamespace := gates.Resource.Kind.GroupVersion().WithResource("gates"), cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	informer := dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(config), resource, "", 0, byNamespace, nil).Informer()
	err := informer.SetTransform(func(v any) (any, error) {
		u, ok := v.(*unstructured.Unstructured)
		if !ok {
			return v, nil
		}
		data, err := u.MarshalJSON()
		if err != nil {
			return nil, err
		}
		o, err := object.Parse(data)
		return item{o}, err
	})
	if err != nil {
		b.Fatal(err)
	}
	go informer.RunWithContext(ctx)
	for !informer.HasSynced() {
		time.Sleep(10 * time.Millisecond)
	}
}

var loaders = []struct {
	name string
	load loader
}{{"Cache", loadCache}, {"SharedInformer", loadSharedInformer}}

func BenchmarkFleetCPU(b *testing.B) {
	fleet()
	used := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for _, l := range loaders {
		b.Run(l.name, func(b *testing.B) {
			b.ReportAllocs()
			before := used()
			for b.Loop() {
				ctx, cancel := context.WithCancel(b.Context())
				config, _ := fleetServer(1)
				l.load(ctx, b, config)
				cancel()
			}
			b.ReportMetric(float64(used()-before)/1000/fleetSize/float64(b.N), "CPU-µs/gate")
		})
	}
}

// BenchmarkFleetMemory reports the live heap after two lists, and the most that a collection found during them.
func BenchmarkFleetMemory(b *testing.B) {
	fleet()
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	live := func() float64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / (1 << 20)
	}
	settled := func() float64 {
		time.Sleep(2 * time.Second)
		runtime.GC()
		runtime.GC()
		return live()
	}
	for _, l := range loaders {
		b.Run(l.name, func(b *testing.B) {
			for b.Loop() {
				before, peak := settled(), 0.0
				ctx, cancel := context.WithCancel(b.Context())
				var sampler sync.WaitGroup
				sampler.Go(func() {
					for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
						peak = max(peak, live())
					}
				})
				config, sent := fleetServer(2)
				l.load(ctx, b, config)
				<-sent
				b.ReportMetric(settled()-before, "MiB-after")
				cancel()
				sampler.Wait()
				b.ReportMetric(peak-before, "MiB-peak")
			}
		})
	}
}
