package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by headroom between collections, but by no less than leastGrowth percent of it, nor more than mostGrowth.
// One GOGC would either waste a large heap's memory, or collect a small one all the time.
const (
	headroom                = 16 << 20
	leastGrowth, mostGrowth = 20, 100
)

// paceCollector sets GOGC now, and again after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/max(live[0].Value.Uint64(), 1), leastGrowth), mostGrowth)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
