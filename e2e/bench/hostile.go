package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	hostileNamespace = "hostile"
	quietGates       = 500
	bulkMaps         = 2100
	hostilePods      = 900
)

func times(n int, entry func(i int) string) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = entry(i)
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func targetOn(namespace, name, validators string) string {
	return fmt.Sprintf(`{"selector":{"apiVersion":"v1","kind":"ConfigMap","namespace":%q,"name":%q},"validators":%s}`, namespace, name, validators)
}

func specOf(targets string) string { return `"spec":{"targets":` + targets + `}` }

// abuse is gates of one sort, each within every limit on a spec's size. Their rules differ, so that they share nothing.
type abuse struct {
	name  string
	count int
	spec  func(i int) string
}

var (
	// The first comes before the others, so that it is within its namespace's budgets.
	counting = abuse{"a-counting", 1, func(int) string {
		return `"spec":{"params":{"list":` + times(20, func(int) string { return "1" }) + `},` +
			`"targets":[{"selector":{"apiVersion":"v1","kind":"Pod"},"validators":[{"cel":"gate.spec.params.list.all(a, gate.spec.params.list.all(b, a == b))"}]}],` +
			`"outputs":[{"name":"runs","value":"{{ add (dig \"runs\" 0 .status.outputs) 1 }}"}]}`
	}}
	beside  = abuse{"b-beside", 1, func(int) string { return gateOn(named(hostileNamespace, "small")) }}
	regexes = abuse{"regexes", 60, func(i int) string {
		return specOf("[" + targetOn(hostileNamespace, "small", times(4, func(v int) string {
			return `{"when":` + times(32, func(c int) string {
				return fmt.Sprintf(`{"field":"data.on","regex":"[a-z]{1000}[0-9]{1000}[a-f]{1000}-%d"}`, i*128+v*32+c)
			}) + "}"
		})) + "]")
	}}
	reviews = abuse{"reviews", 100, func(i int) string {
		return specOf(times(64, func(j int) string {
			return targetOn("elsewhere", fmt.Sprint("c-", i, "-", j), `[{"jsonPointer":{"pointer":"/data/on","value":"true"}}]`)
		}))
	}}
	expressions = abuse{"cel", 200, func(i int) string {
		validator := `{"cel":"` + strings.Repeat("object.data.on == 'a' || ", 152) + fmt.Sprint(i) + ` >= 0"}`
		return specOf(times(4, func(int) string {
			return targetOn(hostileNamespace, "small", times(16, func(int) string { return validator }))
		}))
	}}
)

func (a abuse) keys() (keys []types.NamespacedName) {
	for i := range a.count {
		keys = append(keys, named(hostileNamespace, fmt.Sprintf("%s-%03d", a.name, i)))
	}
	return keys
}

func (b *bench) commit(a abuse) {
	keys := a.keys()
	b.each(a.count, func(i int) error { return b.create(gates, keys[i], "", a.spec(i)) })
}

// hostile has one namespace do all that it can at once, while the gates of others are timed. Its objects are
// created first: that would time the API server, which shares the processors.
func (b *bench) hostile() {
	step("creating the quiet tenants' gates")
	l := b.newLoad(quietGates)
	b.watch(gates, "")
	must(b.namespace(hostileNamespace))
	must(b.namespace("elsewhere"))
	must(b.create(configMaps, named(hostileNamespace, "small"), "", data(true)))
	must(b.create(accounts, named(hostileNamespace, "default"), "", ""))
	alone := func(name string, keys []types.NamespacedName) {
		var c *controller
		b.timed(b.expectState("", keys...), func() error { c = b.start(); return nil })
		b.sleep(5 * time.Second)
		b.report(name+": peak MiB", c.peakMiB())
		must(c.Stop())
		b.each(len(keys), func(i int) error { return b.client.Delete().AbsPath(path(gates, keys[i])).Do(b.ctx).Error() })
	}
	bulk := func(from, to int) {
		b.each(to-from, func(i int) error {
			noise := make([]byte, 375<<10)
			_, _ = rand.Read(noise) // it never fails
			return b.create(configMaps, numbered(hostileNamespace, from+i), "", `"data":{"noise":"`+base64.StdEncoding.EncodeToString(noise)+`"}`)
		})
	}
	alone("quiet gates alone", slices.Clone(l.sharing))
	half := regexes
	half.count = 30
	b.commit(half)
	alone("30 gates of regexes", half.keys())
	bulk(0, 300)
	b.commit(beside)
	alone("beside 300 large ConfigMaps", beside.keys())

	step("creating the rest")
	bulk(300, bulkMaps)
	b.each(hostilePods, func(i int) error { return b.create(pods, numbered(hostileNamespace, i), "", podSpec(i)) })
	var all []types.NamespacedName
	for _, a := range []abuse{counting, beside, reviews, expressions, regexes} {
		b.commit(a)
		all = append(all, a.keys()...)
	}

	step("all at once")
	judged, opened := b.expectState("", all[len(counting.keys())+len(beside.keys()):]...), b.expectState("Opened", slices.Concat(counting.keys(), beside.keys())...)
	before, began := b.traffic(), time.Now()
	c := b.start()
	b.report("first quiet reaction: s", l.flip().Seconds())
	var latency timings
	for len(judged) == 0 || len(opened) == 0 || len(latency) < samples {
		latency = append(latency, l.flip())
	}
	b.reportTimings("quiet tenants", latency, nil)
	b.report("all hostile gates have a status: s", (<-judged).Sub(began).Seconds())
	b.report("those within the budgets are open: s", (<-opened).Sub(began).Seconds())
	b.report("access reviews/s", (b.traffic().reviews-before.reviews)/time.Since(began).Seconds())
	cpu := c.cpu()
	b.sleep(idleTime)
	b.report("afterwards: cores", float64(c.cpu()-cpu)/float64(idleTime))
	b.report("peak MiB", c.peakMiB())
}
