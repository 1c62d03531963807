package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/informers"
)

const (
	recordsPerGate = 10
	recordRounds   = 3
	// releasePause is the longest between two promotions. It varies, so that some meet the writing of the last one's record.
	releasePause = 200 * time.Millisecond
)

// recordsLoad is gates with a revision, which have each passed others before.
type recordsLoad struct {
	*bench
	keys []types.NamespacedName
	// used counts the gates that have had their turn. Each has one, so that none is taken for flapping.
	used int
}

// recordsRuns is what the runs with records, or those without, have measured.
type recordsRuns struct {
	flips, promotions, stream, creations timings
	peakMiB                              float64
	restart                              time.Duration
}

// records compares a controller that keeps records with one that does not. They take turns on the same gates.
func (b *bench) records() {
	step("creating %d gates", fullSize)
	var passed []string
	for i := recordsPerGate - 1; i > 0; i-- {
		passed = append(passed, fmt.Sprintf(`{"revision":"v1.%d.0","time":%q}`, i, time.Now().Add(time.Duration(i-recordsPerGate)*time.Hour).UTC().Format(time.RFC3339)))
	}
	l := &recordsLoad{bench: b}
	l.keys = b.fill("team", fullSize, func(_ int, key types.NamespacedName) error {
		if err := b.create(configMaps, key, "", data(true)); err != nil {
			return err
		}
		if err := b.create(gates, key, "", withRevision(gateOn(key))); err != nil {
			return err
		}
		return b.patch(path(gates, key)+"/status", `{"status":{"passedRevisions":[`+strings.Join(passed, ",")+`]}}`)
	})
	view := b.watch(gates, "")

	step("writing their records")
	began := time.Now()
	var c *controller
	b.timed(b.expectState("Opened", l.keys...), func() error { c = b.start(); return nil })
	b.awaitRecords(c)
	b.report("record writes", c.metric("gate_record_writes_total", `outcome="success"`))
	b.report("first start, until all are written: s", time.Since(began).Seconds())
	b.report("first start: peak MiB", c.peakMiB())
	b.report("KiB of a record with only its pass", b.recordKiB(l.keys[0], "v1.1.0"))
	must(c.Stop())

	var with, without recordsRuns
	for round := range recordRounds {
		step("round %d", round+1)
		l.run(&without, "--records-per-gate=0")
		l.run(&with)
	}
	compare := func(what string, with, without timings) {
		for _, p := range []float64{50, 99} {
			b.report(fmt.Sprintf("%s: p%.0f ms without", what, p), without.ms(p))
			b.report(fmt.Sprintf("%s: p%.0f x that with", what, p), with.ms(p)/without.ms(p))
		}
	}
	compare("closing", with.flips, without.flips)
	compare("promotion", with.promotions, without.promotions)
	compare("stream of promotions", with.stream, without.stream)
	compare("new gate", with.creations, without.creations)
	b.report("restart: s without", without.restart.Seconds())
	b.report("restart: s with, until all are checked", with.restart.Seconds())
	b.report("peak MiB without", without.peakMiB)
	b.report("peak x that with", with.peakMiB/without.peakMiB)
	b.report("KiB of a production record", b.productionRecordKiB(view))
}

func withRevision(spec string) string {
	return strings.Replace(spec, `"spec":{`, `"spec":{"revision":"v2.0.0",`, 1)
}

func (b *bench) awaitRecords(c *controller) {
	for behind := true; behind; behind = c.metric("gate_record_backlog") > 0 {
		b.sleep(2 * time.Second)
	}
}

func (l *recordsLoad) next() types.NamespacedName {
	l.used++
	return l.keys[l.used*(perNamespace+1)%len(l.keys)] // each in another namespace
}

// run restarts the controller, and times changes.
func (l *recordsLoad) run(into *recordsRuns, flags ...string) {
	began, c := time.Now(), l.start(flags...)
	for c.metric("gate_evaluations_total") < fullSize {
		l.sleep(time.Second)
	}
	l.awaitRecords(c)
	into.restart += time.Since(began) / recordRounds
	for range samples {
		key := l.next()
		into.flips = append(into.flips, l.timed(l.expectState("Closed", key), func() error { return l.patch(path(configMaps, key), switchPatch(false)) }))
		l.sleep(pause)
	}
	for range samples / 4 {
		into.promotions = append(into.promotions, l.promote())
		l.sleep(releasePause - rand.N(releasePause/2))
	}
	for range samples {
		into.stream = append(into.stream, l.promote())
		l.sleep(pause)
	}
	l.awaitRecords(c)
	for range samples / 10 {
		target := l.next()
		key := named(target.Namespace, "new-"+target.Name)
		into.creations = append(into.creations, l.timed(l.expectState("Opened", key), func() error { return l.create(gates, key, "", withRevision(gateOn(target))) }))
		l.sleep(pause)
	}
	l.awaitRecords(c)
	into.peakMiB += c.peakMiB() / recordRounds
	must(c.Stop())
}

func (l *recordsLoad) promote() time.Duration {
	key := l.next()
	return l.timed(l.expect(gates, "status.passedRevisions.0.revision", "v2.1.0", key), func() error { return l.patch(path(gates, key), `{"spec":{"revision":"v2.1.0"}}`) })
}

// recordKiB is the size of a record as the API server has it. It is zero until the revision has passed.
func (b *bench) recordKiB(gate types.NamespacedName, revision string) float64 {
	list, err := b.client.Get().AbsPath(path(gateRecords, named(gate.Namespace, ""))).
		Param("fieldSelector", "spec.outcome=Passed,spec.gate.name="+gate.Name+",spec.revision="+revision).DoRaw(b.ctx)
	must(err)
	return float64(len(gjson.GetBytes(list, "items.0").Raw)) / 1024
}

// productionRecordKiB is for a locked gate of a class, with a requester, a target, a query, a soak and two approvals with comments.
func (b *bench) productionRecordKiB(view *informers.View) float64 {
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"app":"api","version":"v2.0.0"},"value":[%d,"0.004"]}]}}`, time.Now().Unix())
	}))
	defer prometheus.Close()
	b.source("default", prometheus.URL)
	b.kubectl("apply", "-f", b.policies)
	key := named("team-0000", "production")
	must(b.create(configMaps, key, "", data(true)))
	rules := strings.TrimSuffix(strings.TrimPrefix(gateOn(key), `"spec":`), "}") +
		`,"consolidation":{"for":"1s"},"when":[{"approval":{"count":2,"groups":["sre"]}},{"promql":{"query":"vector(0.004)"},"max":0.1}]}`
	must(b.create(gateClasses, named("", key.Name), "", `"spec":{"rules":`+rules+`}`))
	must(b.create(gates, key, locked, `"spec":{"className":"production"}`))
	c := b.start("--external-allow=127.0.0.1/32")
	b.sleep(11 * time.Second) // until the policies count
	b.kubectl("patch", "gate", key.Name, "-n", key.Namespace, "--as=requester@example.com", "--as-group=system:masters", "--type=merge",
		"-p", `{"spec":{"revision":"v2.0.0","requestedBy":{"username":"requester@example.com","revision":"v2.0.0"}}}`)
	b.poll(func() bool {
		gate, _ := view.Get(key)
		return gjson.Get(gate.JSON(), "status.revision").Str != ""
	})
	gate, _ := view.Get(key)
	for _, name := range []string{"sre-1", "sre-2"} {
		must(b.client.Post().AbsPath(path(gateApprovals, named(key.Namespace, ""))).SetHeader("Content-Type", "application/json").
			SetHeader("Impersonate-User", name+"@example.com").SetHeader("Impersonate-Group", "sre", "system:masters").
			Body(fmt.Appendf(nil, `{"apiVersion":"gate.sh/v1alpha1","kind":"GateApproval","metadata":{"name":%q},"spec":{"gate":{"name":%q,"uid":%q},"subject":%q,`+
				`"revision":"v2.0.0","decision":"Approved","by":{"username":"%[1]s@example.com","groups":["sre"]},"comment":"checked the dashboards and the changelog"}}`,
				name, key.Name, gjson.Get(gate.JSON(), "metadata.uid").Str, gjson.Get(gate.JSON(), "status.approvalSubject").Str)).Do(b.ctx).Error())
	}
	b.poll(func() bool { return b.recordKiB(key, "v2.0.0") > 0 })
	must(c.Stop())
	return b.recordKiB(key, "v2.0.0")
}
