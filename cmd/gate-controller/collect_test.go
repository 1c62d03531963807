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
	paceCollector(func() int { return 0 })
	large := make([]byte, 10*headroom)
	await(leastGrowth)
	runtime.KeepAlive(large)
	await(mostGrowth)
}

func TestGarbageMayHaveTheRoomOfGatesYetToStart(t *testing.T) {
	for _, c := range []struct{ liveBytes, unstarted, want int }{
		{0, 0, 100},
		{32 << 20, 0, 50},
		{150 << 20, 0, 20},
		{150 << 20, 10_240, 30},
		{50 << 20, 50_000, 100},
	} {
		if got := growth(c.liveBytes, c.unstarted); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
