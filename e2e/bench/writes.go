package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"gate.sh/controller/pkg/informers"
)

const (
	writtenGates = 500
	// writeRounds is how often each is written in a turn. A turn must span several of the API server's collections.
	writeRounds, writeTurns = 4, 3
	mostPassed              = 50
)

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

// agedPast is the members of the status of a gate whose lists are full.
func agedPast(turn int) string {
	var passed []string
	for minor := mostPassed; minor > 0; minor-- {
		passed = append(passed, fmt.Sprintf(`{"revision":"v2.%d.0","time":"2026-01-01T00:00:00Z","className":"production"}`, minor))
	}
	return fullHistory(turn) + `"passedRevisions":[` + strings.Join(passed, ",") + `],`
}

// writeStatuses writes as the controller does, and times it until a watcher has seen all. past has more members of the status.
func (b *bench) writeStatuses(r informers.Resource, keys []types.NamespacedName, open bool, past string) time.Duration {
	patch := `[{"op":"add","path":"/status","value":{` + past + strings.TrimPrefix(fullStatus(open), `{"status":{`) + `]`
	return b.timed(b.expect(r, "status.state", stateOf(open), keys...), func() error {
		b.each(len(keys), func(i int) error { return b.jsonPatch(path(r, keys[i])+"/status", patch) })
		return nil
	})
}

// writeLoad is gates whose statuses the benchmark writes.
type writeLoad struct {
	name     string
	resource informers.Resource
	aged     bool
	// hasEvent adds the Event of an opening or a closing to each write.
	hasEvent bool
	keys     []types.NamespacedName
	rounds   int
	// ms is the API server's CPU for a write.
	ms float64
}

// writes measures what a status write costs the API server. The floor is a CRD with no schema.
func (b *bench) writes() {
	bare := b.copyWithoutSchema()
	loads := []*writeLoad{
		{name: "young", resource: gates}, {name: "aged", resource: gates, aged: true},
		{name: "floor, young", resource: bare}, {name: "floor, aged", resource: bare, aged: true},
		{name: "young, with its Event", resource: gates, hasEvent: true}, {name: "aged, with its Event", resource: gates, aged: true, hasEvent: true},
	}
	b.watch(gates, "")
	b.watch(bare, "")
	for i, l := range loads {
		l.keys = b.bareGates(l.resource, fmt.Sprint("load-", i), writtenGates)
		b.writeAll(l)
	}
	// They take turns, so that a slow spell of the machine falls on all.
	for range writeTurns {
		for _, l := range loads {
			before := b.serverCPU()
			for range writeRounds {
				b.writeAll(l)
			}
			l.ms += 1000 * (b.serverCPU() - before) / (writeTurns * writeRounds * writtenGates)
		}
	}
	for _, l := range loads {
		b.report(l.name+": API server CPU ms", l.ms)
	}
	b.report("aged x young", loads[1].ms/loads[0].ms)
	b.report("aged with its Event x young", loads[5].ms/loads[0].ms)
	b.report("aged x young, both with their Events", loads[5].ms/loads[4].ms)
	b.report("young x floor", loads[0].ms/loads[2].ms)
	b.report("aged x floor", loads[1].ms/loads[3].ms)
}

func (b *bench) writeAll(l *writeLoad) {
	l.rounds++
	open, past := l.rounds%2 == 0, ""
	if l.aged {
		past = agedPast(l.rounds)
	}
	b.writeStatuses(l.resource, l.keys, open, past)
	if l.hasEvent {
		b.each(len(l.keys), func(i int) error {
			key := l.keys[i]
			return b.create(events, named(key.Namespace, fmt.Sprint(key.Name, ".", l.rounds)), "", fmt.Sprintf(
				`"involvedObject":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate","namespace":%q,"name":%q},"type":"Normal","reason":%q,`+
					`"message":"GateConditionMet: all rules hold","source":{"component":"bench"},"count":1`, key.Namespace, key.Name, stateOf(open)))
		})
	}
}

func (b *bench) serverCPU() (seconds float64) {
	return sum(b.serverMetrics(), "process_cpu_seconds_total")
}

func (b *bench) copyWithoutSchema() informers.Resource {
	const group = "noschema.example"
	text, err := b.client.Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gates.gate.sh").DoRaw(b.ctx)
	must(err)
	var original apiextensions.CustomResourceDefinition
	must(yaml.Unmarshal(text, &original))
	crd := apiextensions.CustomResourceDefinition{TypeMeta: original.TypeMeta, Spec: original.Spec}
	crd.Name, crd.Spec.Group, crd.Spec.Versions[0].SelectableFields = "gates."+group, group, nil
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema = &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	text, err = yaml.Marshal(crd)
	must(err)
	file := filepath.Join(b.cluster.Dir, group+".yaml")
	must(os.WriteFile(file, text, 0o600))
	must(b.cluster.InstallCRDs(file))
	r := gates
	r.Kind.Group = group
	return r
}
