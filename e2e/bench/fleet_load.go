package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	chainLength = 5
	replicas    = 3
	// fleetChurn is how many Pods change a second.
	fleetChurn = 10
)

// service is a Deployment, its Pods, and a chain of gates that each wait for the one before.
type service struct {
	types.NamespacedName
	ready bool
}

func (s *service) part(suffix string, i int) types.NamespacedName {
	return named(s.Namespace, fmt.Sprint(s.Name, suffix, i))
}

func (s *service) gate(link int) types.NamespacedName { return s.part("-stage-", link) }
func (s *service) pod(i int) types.NamespacedName     { return s.part("-pod-", i) }

func afterGate(name string) string {
	return fmt.Sprintf(`{"name":"Before","selector":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate","name":%q},"validators":[{"matchCondition":{"type":"Opened"}}]}`, name)
}

func onPods(app string, validators string) string {
	return fmt.Sprintf(`{"name":"Pods","selector":{"apiVersion":"v1","kind":"Pod","labelSelector":{"matchLabels":{"app":%q}}},"validators":[%s]}`, app, validators)
}

// Both windows are open whenever the benchmark runs.
const (
	outsideFreeze = `{"dateRange":{"from":"2099-12-20","until":"2099-12-31"},"timeZone":"Europe/Berlin","negate":true}`
	nightly       = `{"cron":"0 2 * * *","duration":"25h","timeZone":"America/New_York"}`
)

func (b *bench) fleetClasses() {
	class := func(name, rules string) {
		must(b.create(gateClasses, named("", name), "", `"spec":{"parameters":[{"name":"of","type":"string"}],"rules":{`+rules+`}}`))
	}
	class("deployed", `"targets":[{"name":"App","selector":{"apiVersion":"apps/v1","kind":"Deployment","name":"{{ .gate.spec.params.of }}"},"validators":[{"ready":{}}]}]`)
	class("follows", `"targets":[`+afterGate("{{ .gate.spec.params.of }}")+`],"when":[`+outsideFreeze+`]`)
}

func (s *service) spec(link int) string {
	ofClass := func(class, of string) string { return fmt.Sprintf(`"className":%q,"params":{"of":%q}`, class, of) }
	rules := ofClass("deployed", s.Name)
	if link%2 != 0 {
		rules = `"targets":[` + afterGate(s.gate(link-1).Name) + "," + onPods(s.Name, `{"ready":{},"atLeast":{"count":2}}`) + `],"when":[` + nightly + `]`
	} else if link > 0 {
		rules = ofClass("follows", s.gate(link-1).Name)
	}
	return `"spec":{"revision":"v3.0.0",` + rules + "}"
}

func deploymentStatus(ready bool) string {
	available := map[bool]int{true: replicas, false: replicas - 1}[ready]
	return fmt.Sprintf(`{"status":{"observedGeneration":1,"replicas":%[1]d,"updatedReplicas":%[1]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d,`+
		`"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`, replicas, available)
}

func podStatus(ready bool) string {
	return fmt.Sprintf(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":%q}]}}`, map[bool]string{true: "True", false: "False"}[ready])
}

func (b *bench) readyPod(key types.NamespacedName, app string, i int) error {
	if err := b.create(pods, key, `"labels":{"app":"`+app+`"}`, podSpec(i)); err != nil {
		return err
	}
	return b.patch(path(pods, key)+"/status", podStatus(true))
}

// pastReleases is the status of a gate that has passed a revision a week, until its list is full.
func pastReleases() string {
	var passed []string
	for week := 1; week <= mostPassed; week++ {
		passed = append(passed, fmt.Sprintf(`{"revision":"v2.%d.0","time":%q}`, mostPassed+1-week, time.Now().AddDate(0, 0, -7*week).UTC().Format(time.RFC3339)))
	}
	return `{"status":{` + fullHistory(0) + `"passedRevisions":[` + strings.Join(passed, ",") + `]}}`
}

// newFleet returns its services, shuffled.
func (b *bench) newFleet() []*service {
	b.fleetClasses()
	services := make([]*service, fullSize/chainLength)
	const perTeam = perNamespace / chainLength
	team := func(i int) string { return fmt.Sprintf("team-%04d", i) }
	b.each(len(services)/perTeam, func(i int) error {
		if err := b.namespace(team(i)); err != nil {
			return err
		}
		return b.create(accounts, named(team(i), "default"), "", "")
	})
	for i := range services {
		services[i] = &service{NamespacedName: numbered(team(i/perTeam), i), ready: true}
	}
	b.each(len(services), func(i int) error {
		s := services[i]
		labels := fmt.Sprintf(`{"app":%q}`, s.Name)
		spec := fmt.Sprintf(`"spec":{"replicas":%d,"selector":{"matchLabels":%s},"template":{"metadata":{"labels":%[2]s},%s}}`, replicas, labels, podSpec(i))
		if err := b.create(deployments, s.NamespacedName, "", spec); err != nil {
			return err
		}
		return b.patch(path(deployments, s.NamespacedName)+"/status", deploymentStatus(true))
	})
	b.each(len(services)*replicas, func(i int) error {
		s := services[i/replicas]
		return b.readyPod(s.pod(i%replicas), s.Name, i/replicas)
	})
	b.each(fullSize, func(i int) error {
		s, link := services[i/chainLength], i%chainLength
		return b.create(gates, s.gate(link), `"annotations":{"gate.sh/owner":"`+s.Namespace+`"}`, s.spec(link))
	})
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(services), func(i, j int) { services[i], services[j] = services[j], services[i] })
	return services
}

// churn has so many Pods a second stop or start being ready, in turn, until stop is called.
func (b *bench) churn(keys []types.NamespacedName, perSecond int) (stop func()) {
	ctx, cancel := context.WithCancel(b.ctx)
	var running sync.WaitGroup
	var err error
	running.Go(func() {
		ticker := time.NewTicker(time.Second / time.Duration(perSecond))
		defer ticker.Stop()
		for i := 0; err == nil; i++ {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				err = b.patch(path(pods, keys[i%len(keys)])+"/status", podStatus(i/len(keys)%2 != 0))
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
		must(err)
	}
}
