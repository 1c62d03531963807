package main

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const historyRounds = 5

// fullHistory is of releases that wait, and are then approved by two. Each turn has another entry in front.
func fullHistory(turn int) string {
	var entries []string
	for i := turn + 10; i > turn; i-- {
		entry := fmt.Sprintf(`{"time":"2026-01-01T00:00:%02dZ","revision":"v2.%d.0",`, i, i/2)
		if i%2 == 0 {
			entry += `"state":"Closed","reason":"GateConditionNotMet","message":"spec.rules.when[1]: expected 2 approvals from the group sre, found none"}`
		} else {
			entry += `"state":"Opened","reason":"GateConditionMet","message":"all rules hold","by":["sre-1@example.com","sre-2@example.com"],"verified":true}`
		}
		entries = append(entries, entry)
	}
	return `"history":[` + strings.Join(entries, ",") + `],`
}

// history compares status writes to locked gates, as the controller makes them: plain, with a full history,
// and with the policies installed.
func (b *bench) history() {
	b.watch(gates, "")
	fill := func(prefix string) []types.NamespacedName {
		return b.fill(prefix, schemaWrites, func(_ int, key types.NamespacedName) error { return b.create(gates, key, locked, gateOn(key)) })
	}
	plain, full, policed := fill("plain"), fill("full"), fill("policed")
	rate := func(keys []types.NamespacedName, turn int, history string) float64 {
		open := turn%2 == 0
		patch := `[{"op":"add","path":"/status","value":{` + history + strings.TrimPrefix(fullStatus(open), `{"status":{`) + `]`
		took := b.timed(b.expectState(stateOf(open), keys...), func() error {
			b.each(len(keys), func(i int) error { return b.jsonPatch(path(gates, keys[i])+"/status", patch) })
			return nil
		})
		return float64(len(keys)) / took.Seconds()
	}
	checks := func() float64 {
		page, err := b.client.Get().AbsPath("/metrics").DoRaw(b.ctx)
		must(err)
		return sum(page, "apiserver_validating_admission_policy_check_total")
	}
	var without, withHistory, withPolicies, matched float64
	// They take turns, as in the suite schema. The first round warms up.
	for turn := range historyRounds + 1 {
		weight := float64(min(turn, 1)) / historyRounds
		without += weight * rate(plain, turn, "")
		withHistory += weight * rate(full, turn, fullHistory(turn))
		b.kubectl("apply", "-f", b.policies)
		b.awaitLock(policed[0], true)
		before := checks()
		withPolicies += weight * rate(policed, turn, "")
		matched += checks() - before
		b.kubectl("delete", "-f", b.policies)
		b.awaitLock(policed[0], false)
	}
	b.report("status writes/s", without)
	b.report("% of that with a full history", 100*withHistory/without)
	b.report("% of that with the policies", 100*withPolicies/without)
	b.report("policy checks of status writes", matched)
}

// awaitLock waits until an override that names nobody is refused, or no longer.
func (b *bench) awaitLock(gate types.NamespacedName, enforced bool) {
	b.poll(func() bool {
		err := b.client.Patch(types.MergePatchType).AbsPath(path(gates, gate)).Param("dryRun", "All").Body([]byte(`{"spec":{"override":{"state":"Closed"}}}`)).Do(b.ctx).Error()
		return (err != nil) == enforced
	})
	b.sleep(time.Second)
}
