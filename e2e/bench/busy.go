package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
)

const (
	soakingGates    = 500
	changesASecond  = 200
	metadataWriters = 4
)

// busyObjects has one gate's metadata, and then the object of many soaks, change all the time.
func (b *bench) busyObjects() {
	const namespace = "shop"
	must(b.namespace(namespace))
	b.watch(gates, "")
	c := b.start()
	for _, bytes := range []int{10, 200_000} {
		b.closeDespiteMetadata(named(namespace, fmt.Sprint("annotated-", bytes)), bytes)
	}
	must(c.Stop())
	b.soakOnABusyObject(named(namespace, "busy"))
}

// repeat has some clients each do something again and again, pause apart at least. stop returns how often a second they did.
func (b *bench) repeat(clients int, pause time.Duration, do func(n int64) error) (stop func() float64) {
	ctx, cancel := context.WithCancel(b.ctx)
	var running sync.WaitGroup
	var count atomic.Int64
	began, errs := time.Now(), make([]error, clients)
	for i := range clients {
		running.Go(func() {
			for next := began; errs[i] == nil && ctx.Err() == nil; time.Sleep(time.Until(next)) {
				errs[i], next = do(count.Add(1)), next.Add(pause)
			}
		})
	}
	return func() float64 {
		cancel()
		running.Wait()
		for _, err := range errs {
			must(err)
		}
		return float64(count.Load()) / time.Since(began).Seconds()
	}
}

func (b *bench) closeDespiteMetadata(key types.NamespacedName, bytes int) {
	step("%d clients write an annotation of %d bytes", metadataWriters, bytes)
	must(b.create(configMaps, key, "", data(true)))
	b.timed(b.expectState("Opened", key), func() error { return b.create(gates, key, "", gateOn(key)) })
	stop := b.repeat(metadataWriters, 0, func(n int64) error {
		return b.patch(path(gates, key), fmt.Sprintf(`{"metadata":{"annotations":{"a":"%d%s"}}}`, n, strings.Repeat("x", bytes)))
	})
	set := func(on bool) time.Duration {
		b.sleep(time.Second) // or it would be damped as flapping
		return b.timed(b.expectState(stateOf(on), key), func() error { return b.patch(path(configMaps, key), "{"+data(on)+"}") })
	}
	var closings, floor timings
	for i := range 20 {
		closings = append(closings, set(false))
		set(true)
		// Inside the API server, any write to the gate must win a race against those of the clients.
		began := time.Now()
		must(b.patch(path(gates, key), fmt.Sprintf(`{"metadata":{"labels":{"floor":"%d"}}}`, i)))
		floor = append(floor, time.Since(began))
	}
	name := fmt.Sprintf("annotation of %d bytes", bytes)
	b.report(name+": edits a second", stop())
	b.reportTimings(name+": closing", closings, floor)
	b.reportTimings(name+": floor", floor, nil)
}

func (b *bench) soakOnABusyObject(object types.NamespacedName) {
	step("%d gates soak on one object, which changes %d times a second", soakingGates, changesASecond)
	must(b.create(configMaps, object, "", data(true)))
	var keys []types.NamespacedName
	for i := range soakingGates {
		keys = append(keys, numbered(object.Namespace, i))
	}
	b.each(soakingGates, func(i int) error {
		return b.create(gates, keys[i], "", strings.Replace(gateOn(object), `"spec":{`, `"spec":{"consolidation":{"for":"10h"},`, 1))
	})
	var c *controller
	b.timed(b.expect(gates, "status.soak.expectedEnd", "", keys...), func() error { c = b.start(); return nil })
	b.report("soaks at rest: peak MiB", c.peakMiB())
	view := b.watch(gates, "")
	// restarted counts the soaks whose end has moved since it was last called.
	ends := map[types.NamespacedName]string{}
	restarted := func() (count float64) {
		b.sleep(10 * time.Second)
		for _, key := range keys {
			o, _ := view.Get(key)
			if end := gjson.Get(o.JSON(), "status.soak.expectedEnd").Str; end != ends[key] {
				ends[key], count = end, count+1
			}
		}
		return count
	}
	restarted()

	const clients = 4
	cpu, began := c.cpu(), time.Now()
	stop := b.repeat(clients, clients*time.Second/changesASecond, func(n int64) error {
		return b.patch(path(configMaps, object), fmt.Sprintf(`{"data":{"n":"%d"}}`, n))
	})
	b.sleep(30 * time.Second)
	b.report("busy object: peak MiB after 30 s", c.peakMiB())
	b.sleep(80 * time.Second)
	b.report("busy object: soaks restarted", restarted())
	b.report("busy object: peak MiB after 2 min", c.peakMiB())
	b.report("busy object: cores", float64(c.cpu()-cpu)/float64(time.Since(began)))
	must(b.patch(path(configMaps, object), "{"+data(false)+"}"))
	b.sleep(50 * time.Millisecond)
	must(b.patch(path(configMaps, object), "{"+data(true)+"}"))
	b.report("bad for 50 ms: soaks restarted", restarted())
	b.report("busy object: changes a second", stop())
}
