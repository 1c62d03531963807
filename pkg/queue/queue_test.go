package queue

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
)

func key(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func TestNamespacesTakeTurns(t *testing.T) {
	q := New(Options{})
	defer q.ShutDown()
	for _, k := range []types.NamespacedName{key("busy", "1"), key("busy", "2"), key("busy", "1"), key("busy", "3"), key("calm", "1"), key("", "1")} {
		q.Add(k)
	}
	var got []string
	for q.work.Len() > 0 {
		k, _ := q.Get()
		got = append(got, k.String())
		q.Done(k, false)
	}
	if diff := cmp.Diff([]string{"busy/1", "calm/1", "/1", "busy/2", "busy/3"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestATimerReplacesOrCancelsTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fired := 0
		q := New(Options{OnTimer: func(types.NamespacedName) { fired++ }})
		defer q.ShutDown()
		start := time.Now()
		q.WakeAt(key("n", "cancelled"), start.Add(time.Second))
		q.WakeAt(key("n", "cancelled"), time.Time{})
		q.WakeAt(key("n", "moved"), start.Add(time.Second))
		q.WakeAt(key("n", "moved"), start.Add(time.Hour))
		if k, _ := q.Get(); k.Name != "moved" || time.Since(start) != time.Hour || fired != 1 {
			t.Errorf("got %v after %s and %d timers", k, time.Since(start), fired)
		}
	})
}

func TestOneKeysRetriesDoNotSlowAnothers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Options{})
		defer q.ShutDown()
		for range 1000 {
			q.Done(key("bad", "x"), true)
		}
		start := time.Now()
		q.Done(key("good", "x"), true)
		for k, _ := q.Get(); k.Namespace != "good"; k, _ = q.Get() {
			q.Done(k, false)
		}
		if waited := time.Since(start); waited != 50*time.Millisecond {
			t.Errorf("a first retry came after %s", waited)
		}
	})
}

func TestTurnsAreFairByTime(t *testing.T) {
	q := New(Options{})
	defer q.ShutDown()
	for i := range 300 {
		q.Add(key("costly", fmt.Sprint(i)))
		q.Add(key("cheap", fmt.Sprint(i)))
	}
	turns := map[string]int{}
	for turns["cheap"] < 300 {
		k, _ := q.Get()
		turns[k.Namespace]++
		q.Computed(k, map[string]time.Duration{"costly": 100 * turnLength, "cheap": turnLength / 2}[k.Namespace])
		q.Done(k, false)
	}
	if turns["costly"] != 3 {
		t.Errorf("turns: %v", turns)
	}
}

func TestANamespaceHasOneLimitOverAllQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, got := NewNamespaceLimit(1), make(chan types.NamespacedName, 9)
		first, second := New(Options{Limit: limit}), New(Options{Limit: limit})
		defer first.ShutDown()
		defer second.ShutDown()
		first.Add(key("busy", "1"))
		computing, _ := first.Get()
		second.Add(key("busy", "2"))
		second.Add(key("calm", "1"))
		go func() {
			for k, ok := second.Get(); ok; k, ok = second.Get() {
				got <- k
			}
		}()
		synctest.Wait()
		if k := <-got; k.Namespace != "calm" || len(got) > 0 {
			t.Errorf("got %v and %d more while it is at the limit", k, len(got))
		}
		first.Computed(computing, time.Second)
		if k := <-got; k != key("busy", "2") {
			t.Errorf("got %v once it is free", k)
		}
	})
}

func TestTimersFireWhenTheWallClockJumps(t *testing.T) {
	for _, jump := range []time.Duration{72 * time.Hour, -time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			q := New(Options{})
			defer q.ShutDown()
			var offset atomic.Int64
			q.timers.wall = func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
			q.WakeAt(key("n", "g"), time.Now().Add(48*time.Hour))
			time.Sleep(time.Minute + time.Second)
			if q.work.Len() > 0 {
				t.Error("it fired with no jump")
			}
			start := time.Now()
			offset.Store(int64(jump))
			q.Get()
			if time.Since(start) > clockCheck {
				t.Errorf("it fired %s after a jump of %s", time.Since(start), jump)
			}
		})
	}
}
