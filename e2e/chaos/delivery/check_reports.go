package delivery

import "strings"

const recordsPerGate = 50

// eventOf names the event that an opening has in a record and in a notification.
var eventOf = map[string]string{byRules: "Passed", byOverride: "Overridden", byRollback: "RolledBack"}

type report struct {
	release
	event string
}

// unreported lists the openings that still lack a record or a notification. Only the first cluster is expected to have those.
func unreported(h history, openings []opening) (violations []violation) {
	recorded := map[report]bool{}
	kept := map[key]key{} // from a record to its gate
	for _, v := range h.versions {
		switch own := (key{v.key.namespace, v.name}); {
		case v.kind == records && v.deleted:
			delete(kept, own)
		case v.kind == records:
			kept[own] = v.key
			for _, event := range v.events {
				recorded[report{release{v.key, v.revision}, event}] = true
			}
		}
	}
	counts := map[key]int{}
	for _, gate := range kept {
		counts[gate]++
	}
	told, ids := map[report]int{}, map[string]bool{}
	for _, n := range h.notifications {
		if !ids[n.id] {
			ids[n.id] = true
			told[report{n.release, n.event}]++
		}
	}

	for _, o := range openings {
		if isRemote(o.key) {
			continue
		}
		if !recorded[report{o.release, eventOf[o.reason]}] {
			violations = append(violations, violation{unrecorded, o.at})
		}
		opened := report{o.release, "opened"}
		if o.wasClosed {
			told[opened]--
		}
		if told[report{o.release, strings.ToLower(eventOf[o.reason])}] == 0 || o.wasClosed && told[opened] < 0 {
			violations = append(violations, violation{untold, o.at})
		}
		if counts[o.key] > recordsPerGate {
			violations = append(violations, violation{unbounded, o.at})
			delete(counts, o.key)
		}
	}
	return violations
}

func isRemote(gate key) bool {
	for _, s := range services {
		if s.Remote && s.first().key == gate {
			return true
		}
	}
	return false
}
