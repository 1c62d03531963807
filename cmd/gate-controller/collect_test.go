package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorFollowsTheSizeOfTheHeap(t *testing.T) {
	await := func(want uint64) {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); ; {
			runtime.GC()
			metrics.Read(percent)
			if percent[0].Value.Uint64() == want {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("GOGC is %d, want %d", percent[0].Value.Uint64(), want)
			}
		}
	}
	paceCollector()
	large := make([]byte, 10*headroom)
	await(leastGrowth)
	runtime.KeepAlive(large)
	await(mostGrowth)
}
