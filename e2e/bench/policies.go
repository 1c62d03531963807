package main

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const policyRounds = 5

// policedWrites compares status writes to locked gates, with the policies installed and without.
func (b *bench) policedWrites() {
	b.watch(gates, "")
	fill := func(prefix string) []types.NamespacedName {
		return b.fill(prefix, writtenGates, func(_ int, key types.NamespacedName) error { return b.create(gates, key, locked, gateOn(key)) })
	}
	plain, policed := fill("plain"), fill("policed")
	rate := func(keys []types.NamespacedName, turn int) float64 {
		return float64(len(keys)) / b.writeStatuses(gates, keys, turn%2 == 0, "").Seconds()
	}
	checks := func() float64 { return sum(b.serverMetrics(), "apiserver_validating_admission_policy_check_total") }
	var without, withPolicies, matched float64
	// They take turns, as in the suite writes. The first round warms up.
	for turn := range policyRounds + 1 {
		weight := float64(min(turn, 1)) / policyRounds
		without += weight * rate(plain, turn)
		b.kubectl("apply", "-f", b.policies)
		b.awaitLock(policed[0], true)
		before := checks()
		withPolicies += weight * rate(policed, turn)
		matched += checks() - before
		b.kubectl("delete", "-f", b.policies)
		b.awaitLock(policed[0], false)
	}
	b.report("status writes/s", without)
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
