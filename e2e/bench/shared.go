package main

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	sharingGates = 1000
	sharedPods   = 500
	sharedChurn  = 4
	// backedOff is when a gate whose message keeps changing has reached its longest pause.
	backedOff = 70 * time.Second
)

// sharedPods has many gates select the same Pods. One is never ready, so the others change only the gates' messages.
func (b *bench) sharedPods() {
	const namespace = "shop"
	step("creating %d gates on %d Pods", sharingGates, sharedPods)
	must(b.namespace(namespace))
	must(b.create(accounts, named(namespace, "default"), "", ""))
	var all, selected []types.NamespacedName
	for i := range sharingGates {
		all = append(all, numbered(namespace, i))
	}
	selected = all[:sharedPods]
	b.each(sharedPods, func(i int) error { return b.readyPod(selected[i], "shop", i) })
	must(b.patch(path(pods, selected[0])+"/status", podStatus(false)))
	b.each(sharingGates, func(i int) error {
		return b.create(gates, all[i], "", `"spec":{"targets":[`+onPods("shop", `{"ready":{}}`)+`]}`)
	})
	b.watch(gates, "")
	step("measuring the floor")
	_, rate := b.floor()

	var c *controller
	b.reportBulk("first start", b.timed(b.expectState("Closed", all...), func() error { c = b.start(); return nil }), sharingGates, rate.first)
	b.report("first start: controller CPU s", c.cpu().Seconds())
	b.report("first start: judgements", c.metric("gate_objects_judged_total"))

	step("%d Pods change a second", sharedChurn)
	stop := b.churn(selected[1:], sharedChurn)
	b.sleep(backedOff)
	cpu, before, judged := c.cpu(), b.traffic(), c.metric("gate_objects_judged_total")
	b.sleep(time.Minute)
	b.report("churn: cores", float64(c.cpu()-cpu)/float64(time.Minute))
	b.report("churn: writes a gate and minute", (b.traffic().statusWrites-before.statusWrites)/sharingGates)
	b.report("churn: judgements a change", (c.metric("gate_objects_judged_total")-judged)/(60*sharedChurn))
	stop()

	last := fmt.Sprintf("%d found, %[1]d valid, %[1]d needed", sharedPods)
	took := b.timed(b.expect(gates, "status.targetConditions.0.message", last, all...), func() error {
		b.each(sharedPods, func(i int) error { return b.patch(path(pods, selected[sharedPods-1-i])+"/status", podStatus(true)) })
		return nil
	})
	b.report("all Pods ready: open after s", took.Seconds())
	b.report("peak MiB", c.peakMiB())
}
