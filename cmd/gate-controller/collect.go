package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by headroom between collections, but by no less than leastGrowth percent of it, nor more than mostGrowth.
// In a restart with 10,000 gates, this peaks at 13% less memory than GOGC=100, and takes 38% less CPU than GOGC=20.
const (
	headroom                = 16 << 20
	leastGrowth, mostGrowth = 20, 100
	// stepBytes is the least that a gate takes from its first step on. Until then garbage may have that room, which saves up to a tenth of the CPU.
	stepBytes = 1536
)

// paceCollector sets GOGC now, and again after each collection.
func paceCollector(unstarted func() int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growth(int(live[0].Value.Uint64()), unstarted()))
	runtime.AddCleanup(new([32]byte), paceCollector, unstarted)
}

func growth(liveBytes, unstarted int) (percent int) {
	liveBytes = max(liveBytes, 1)
	return min(max(100*headroom/liveBytes, leastGrowth)+100*unstarted*stepBytes/liveBytes, mostGrowth)
}
