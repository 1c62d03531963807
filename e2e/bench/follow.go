package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/testing/testenv"
	"gate.sh/controller/pkg/informers"
)

const (
	followers = 1000
	// followSamples are taken in each of followRounds, for the controller and for the floor in turn.
	followSamples, followRounds = 100, 3
	// followPause lets the writes end that follow a release: a status, and two records.
	followPause = 250 * time.Millisecond
	remoteIdle  = 3 * time.Minute
)

// followerLoad is gates that each follow an earlier one of their namespace, and write a ConfigMap.
type followerLoad struct {
	*bench
	// earlier is the cluster of the earlier gates, which may be the same.
	earlier *bench
	keys    []types.NamespacedName
	view    *informers.View
	used    int
}

// follow times a release from the earlier gate's pass to the written field: in one cluster, and across two.
func (b *bench) follow() {
	b.kubectl("create", "clusterrolebinding", "writers", "--clusterrole=cluster-admin", "--group=system:serviceaccounts")
	b.watch(configMaps, "")
	view := b.watch(gates, "")
	must(b.newFollowers("local", b, view, "").measure("one cluster").Stop())

	_, err := measure(b.ctx, b.options, func(there *bench) {
		there.kubectl("create", "clusterrolebinding", "readers", "--clusterrole=cluster-admin", "--group=system:serviceaccounts")
		there.watch(gates, "")
		there.start()
		account, err := there.cluster.ServiceAccount(b.ctx, "default", "reader")
		must(err)
		b.linkTo(account)
		c := b.newFollowers("remote", there, view, `"cluster":"staging",`).measure("two clusters")

		step("idle")
		proxy, err := there.cluster.StartProxy(account)
		must(err)
		b.linkTo(proxy.Config)
		b.sleep(30 * time.Second)
		before := len(proxy.Requests(testenv.AnyRequest))
		b.report("watches of the other cluster", float64(len(proxy.Watches(testenv.AnyRequest))))
		b.sleep(time.Minute) // in which each new watch asks for a bookmark
		settled := len(proxy.Requests(testenv.AnyRequest))
		b.sleep(remoteIdle)
		b.report("requests to connect", float64(before))
		b.report("requests in the next minute", float64(settled-before))
		b.report("requests in 3 idle minutes after that", float64(len(proxy.Requests(testenv.AnyRequest))-settled))
		must(errors.Join(c.Stop(), proxy.Cut()))
	})
	must(err)
}

func (b *bench) linkTo(config *rest.Config) {
	server, err := url.Parse(config.Host)
	must(err)
	secret, cluster := named("default", "token-"+server.Port()), named("", "staging")
	must(b.create(secrets, secret, `"annotations":{"gate.sh/allowed-hosts":"127.0.0.1"}`, fmt.Sprintf(`"stringData":{"token":%q}`, config.BearerToken)))
	spec := fmt.Sprintf(`"spec":{"server":%q,"caBundle":%q,"namespaceSelector":{},"tokenFrom":{"secretRef":{"namespace":"default","name":%q,"key":"token"}}}`, config.Host, config.CAData, secret.Name)
	if b.patch(path(remoteClusters, cluster), "{"+spec+"}") != nil {
		must(b.create(remoteClusters, cluster, "", spec))
	}
}

func earlierKey(key types.NamespacedName) types.NamespacedName {
	return named(key.Namespace, "earlier-"+key.Name)
}

func (b *bench) newFollowers(prefix string, earlier *bench, view *informers.View, cluster string) *followerLoad {
	step("creating %d %s followers", followers, prefix)
	l := &followerLoad{bench: b, earlier: earlier, view: view}
	l.keys = b.fill(prefix, followers, func(_ int, key types.NamespacedName) error {
		if err := b.create(configMaps, key, "", `"data":{"version":"none"}`); err != nil {
			return err
		}
		return b.create(gates, key, "", fmt.Sprintf(`"spec":{"follow":{"target":"Earlier"},"allowRollback":{"for":"1h"},
			"targets":[{"name":"Earlier","selector":{%s"apiVersion":"gate.sh/v1alpha1","kind":"Gate","name":%q},"validators":[{"passed":{}}]}],
			"updates":[{"object":{"apiVersion":"v1","kind":"ConfigMap","name":%q},"field":"data.version","value":"{{ .gate.spec.revision }}"}]}`, cluster, earlierKey(key).Name, key.Name))
	})
	for i := 0; earlier != b && i < followers; i += perNamespace {
		must(earlier.namespace(l.keys[i].Namespace))
	}
	earlier.each(followers, func(i int) error {
		return earlier.create(gates, earlierKey(l.keys[i]), "", `"spec":{"revision":"v1","when":[{"field":"metadata.name","exists":true}]}`)
	})
	return l
}

// measure returns the controller, which still runs.
func (l *followerLoad) measure(name string) (c *controller) {
	start := func() error { c = l.start("--external-allow=127.0.0.0/8"); return nil }
	l.report(name+": s until all have written their first", l.timed(l.expect(configMaps, "data.version", "v1", l.keys...), start).Seconds())
	var releases, floors timings
	for range followRounds {
		l.awaitRecords(c)
		l.sleep(12 * time.Second) // in which a new owner lists afresh before it opens a gate
		for range followSamples {
			releases = append(releases, l.release())
		}
		must(c.Stop())
		for range followSamples {
			floors = append(floors, l.floorRelease())
		}
		must(start())
	}
	l.awaitRecords(c)
	l.reportTimings(name+": floor", floors, nil)
	l.reportTimings(name, releases, floors)
	return c
}

func (l *followerLoad) next() types.NamespacedName {
	l.used++
	return l.keys[l.used*(perNamespace+1)%len(l.keys)] // each in another namespace
}

func (l *followerLoad) release() time.Duration {
	defer l.sleep(followPause)
	key := l.next()
	passed, written := l.earlier.expect(gates, "status.passedRevisions.0.revision", "v2", earlierKey(key)), l.expect(configMaps, "data.version", "v2", key)
	must(l.earlier.patch(path(gates, earlierKey(key)), `{"spec":{"revision":"v2"}}`))
	began := l.await(passed)
	return l.await(written).Sub(began)
}

// floorRelease makes the same three writes with no controller: the revision until it is seen, the status, and the field until it is seen.
func (l *followerLoad) floorRelease() time.Duration {
	defer l.sleep(followPause)
	key := l.next()
	stored, _ := l.view.Get(key)
	status := strings.ReplaceAll(gjson.Get(stored.JSON(), "status").Raw, `"v1"`, `"v2"`)
	took := l.timed(l.expect(gates, "spec.revision", "v2", key), func() error {
		return l.patch(path(gates, key), `{"spec":{"revision":"v2","requestedBy":{"username":"bench","revision":"v2","automatic":true}}}`)
	})
	return took + l.timed(l.expect(configMaps, "data.version", "v2", key), func() error {
		if err := l.jsonPatch(path(gates, key)+"/status", `[{"op":"add","path":"/status","value":`+status+`}]`); err != nil {
			return err
		}
		return l.patch(path(configMaps, key), `{"data":{"version":"v2"}}`)
	})
}
