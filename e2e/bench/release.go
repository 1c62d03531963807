package main

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const waitingPods = 1000

// release times one gate's Pods, beside many that are running.
func (b *bench) release() {
	fill := func(namespace string, n int, fields string) (keys []types.NamespacedName) {
		must(b.namespace(namespace))
		must(b.create(accounts, named(namespace, "default"), "", ""))
		b.each(n, func(i int) error {
			return b.create(pods, numbered(namespace, i), "", strings.Replace(podSpec(i), "{", "{"+fields+",", 1))
		})
		for i := range n {
			keys = append(keys, numbered(namespace, i))
		}
		return keys
	}
	step("creating %d running Pods", podCount)
	fill("running", podCount, `"nodeName":"node"`)
	// waiting makes Pods, and returns what times their release. Each keeps an entry, for the watcher to see come first.
	waiting := func(namespace string) func(release func() error) time.Duration {
		keys := fill(namespace, waitingPods, `"schedulingGates":[{"name":"gate.sh/release"},{"name":"example.com/other"}]`)
		view := b.watch(pods, namespace)
		return func(release func() error) time.Duration {
			defer view.Release()
			return b.timed(b.expect(pods, "spec.schedulingGates.0.name", "example.com/other", keys...), release)
		}
	}
	client := kubernetes.NewForConfigOrDie(b.cluster.Config)
	floor := func(namespace string) time.Duration {
		return waiting(namespace)(func() error {
			b.each(waitingPods, func(i int) error {
				const patch = `{"spec":{"schedulingGates":[{"$patch":"delete","name":"gate.sh/release"}]}}`
				_, err := client.CoreV1().Pods(namespace).Patch(b.ctx, numbered("", i).Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
				return err
			})
			return nil
		})
	}

	// The policy on Pods is about this account alone.
	must(b.namespace("gate-system"))
	must(b.create(accounts, named("gate-system", "gate-controller"), "", ""))
	b.kubectl("create", "clusterrolebinding", "controller", "--clusterrole=cluster-admin", "--serviceaccount=gate-system:gate-controller")
	account, err := b.cluster.ServiceAccount(b.ctx, "gate-system", "gate-controller")
	must(err)
	kubeconfig, err := b.cluster.WriteKubeconfig(account)
	must(err)
	b.watch(gates, "")
	c := b.start("--release-pods", "--kubeconfig="+kubeconfig)
	b.timed(b.expectState("Closed", named("running", "first")), func() error { return b.create(gates, named("running", "first"), "", gateOn(sharedSwitch)) })
	b.sleep(2 * time.Second)
	b.report("running Pods: cached", c.metric("gate_unscheduled_pods")+c.metric("gate_cached_objects", `kind="Pod"`))
	b.report("running Pods: peak MiB", c.peakMiB())

	// The floor has no policy, and takes turns with the controller.
	var floors, releases timings
	for round := range 3 {
		step("round %d", round+1)
		must(c.Stop())
		floors = append(floors, floor(fmt.Sprint("floor-", round)))
		b.kubectl("apply", "-f", b.policies)
		gate := named(fmt.Sprint("waiting-", round), "release")
		timed := waiting(gate.Namespace)
		must(b.create(configMaps, gate, "", data(false)))
		must(b.create(gates, gate, "", gateOn(gate)))
		b.timed(b.expectState("Closed", gate), func() error { c = b.start("--release-pods", "--kubeconfig="+kubeconfig); return nil })
		b.settle()
		releases = append(releases, timed(func() error { return b.patch(path(configMaps, gate), switchPatch(true)) }))
		b.kubectl("delete", "-f", b.policies)
	}
	step("floors %v, releases %v", floors, releases)
	b.report("floor: s", floors.ms(50)/1000)
	b.report("1,000 Pods released: s", releases.ms(50)/1000)
	b.report("1,000 Pods released: x floor", releases.ms(50)/floors.ms(50))
}
