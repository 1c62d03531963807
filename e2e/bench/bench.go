package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/testing/testenv"
	"gate.sh/controller/pkg/informers"
)

// writers is how many requests the benchmark has under way when it writes in bulk.
const writers = 16

// bench is one suite's control plane, and its figures.
type bench struct {
	options
	ctx     context.Context
	cluster *testenv.Cluster
	client  rest.Interface
	cache   *informers.Cache
	watcher *watcher
	running []*controller
	figures figures
}

// failure carries an error up from must, since nothing can be measured after one.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func measure(ctx context.Context, o options, suite func(*bench)) (_ figures, err error) {
	b := &bench{options: o, ctx: ctx, watcher: newWatcher(), figures: figures{}}
	b.cluster, err = testenv.Start(ctx, testenv.Options{CRDs: []string{o.crds}})
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, c := range b.running {
			_ = c.Kill()
		}
		_ = b.cluster.Stop()
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	b.client, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(b.cluster.Config))
	must(err)
	b.cache, err = informers.New(informers.Options{Config: b.cluster.Config, Logger: slog.Default(), OnChange: b.watcher.changed})
	must(err)
	defer b.cache.Close()
	suite(b)
	return b.figures, nil
}

// path locates an object, or with no name a collection.
func path(r informers.Resource, key types.NamespacedName) string {
	p := "/apis/" + r.Kind.GroupVersion().String()
	if r.Kind.Group == "" {
		p = "/api/" + r.Kind.Version
	}
	if key.Namespace != "" {
		p += "/namespaces/" + key.Namespace
	}
	p += "/" + r.Plural
	if key.Name != "" {
		p += "/" + key.Name
	}
	return p
}

// create takes the object's JSON members besides its kind. It adds the name to metadata, which holds
// the members of that.
func (b *bench) create(r informers.Resource, key types.NamespacedName, metadata, members string) error {
	body := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,%s"metadata":{%s"name":%q}}`, r.Kind.GroupVersion(), r.Kind.Kind, comma(members), comma(metadata), key.Name)
	return b.client.Post().AbsPath(path(r, types.NamespacedName{Namespace: key.Namespace})).
		SetHeader("Content-Type", "application/json").Body([]byte(body)).Do(b.ctx).Error()
}

func comma(members string) string {
	if members == "" {
		return ""
	}
	return members + ","
}

func (b *bench) namespace(name string) error {
	return b.create(namespaces, types.NamespacedName{Name: name}, "", "")
}

func (b *bench) patch(path, body string) error {
	return b.client.Patch(types.MergePatchType).AbsPath(path).Body([]byte(body)).Do(b.ctx).Error()
}

func (b *bench) jsonPatch(path, body string) error {
	return b.client.Patch(types.JSONPatchType).AbsPath(path).Body([]byte(body)).Do(b.ctx).Error()
}

func (b *bench) remove(path string) { must(b.client.Delete().AbsPath(path).Do(b.ctx).Error()) }

// each does n things concurrently, and returns how long they took.
func (b *bench) each(n int, do func(i int) error) time.Duration {
	began := time.Now()
	group, ctx := errgroup.WithContext(b.ctx)
	var next atomic.Int64
	for range writers {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	must(group.Wait())
	return time.Since(began)
}

func (b *bench) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
		must(b.ctx.Err())
	}
}

func (b *bench) poll(done func() bool) {
	for !done() {
		b.sleep(100 * time.Millisecond)
	}
}

func step(format string, args ...any) { log.Printf(format, args...) }
