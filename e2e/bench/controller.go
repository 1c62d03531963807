package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate.sh/controller/internal/testing/testenv"
)

// controller is a running process under test.
type controller struct {
	*testenv.Process
	metricsAddress string
}

func (b *bench) start(flags ...string) *controller {
	words, c := strings.Fields(b.controller), &controller{}
	var err error
	if b.ours {
		c.metricsAddress, err = testenv.FreeAddr()
		must(err)
		flags = append(flags, "--metrics-bind-address="+c.metricsAddress, "--health-probe-bind-address=0")
	}
	c.Process, err = testenv.StartProcess(testenv.Command{Path: words[0], Args: append(words[1:], flags...), Env: []string{"KUBECONFIG=" + b.cluster.Kubeconfig}})
	must(err)
	b.running = append(b.running, c)
	return c
}

// startReplicas returns once they have equal shares of the six shards, and have gone quiet.
func (b *bench) startReplicas(n int, flags ...string) (group []*controller) {
	for range n {
		group = append(group, b.start(append(flags, "--leader-elect")...))
	}
	for last := -math.MaxFloat64; ; b.sleep(2 * time.Second) {
		total, balanced := 0.0, true
		for _, c := range group {
			total, balanced = total+c.metric("gate_evaluations_total"), balanced && c.metric("gate_shard_owned") == float64(6/n)
		}
		if balanced && total-last < fullSize/20 {
			return group
		}
		last = total
	}
}

func (c *controller) proc(file string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.PID(), file))
	if err != nil {
		must(fmt.Errorf("the controller has gone: %w\n%s", err, c.Logs()))
	}
	return string(text)
}

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	must(err)
	return n
}

// peakMiB is the most resident memory that the process has had.
func (c *controller) peakMiB() float64 {
	_, rest, found := strings.Cut(c.proc("status"), "VmHWM:")
	if !found {
		must(errors.New("the controller has ended:\n" + c.Logs()))
	}
	return number(strings.Fields(rest)[0]) / 1024
}

func (c *controller) cpu() time.Duration {
	stat := c.proc("stat")
	fields := strings.Fields(stat[strings.LastIndex(stat, ")"):])
	const user, system, tick = 12, 13, 10 * time.Millisecond
	return time.Duration(number(fields[user])+number(fields[system])) * tick
}

// metric is zero until the controller answers.
func (c *controller) metric(name string, labels ...string) float64 {
	return scrape(c.metricsAddress, name, labels...)
}

func scrape(address, name string, labels ...string) float64 {
	return sum(metricsPage(address), name, labels...)
}

// metricsPage is empty until the server answers.
func metricsPage(address string) []byte {
	response, err := (&http.Client{Timeout: time.Minute}).Get("http://" + address + "/metrics")
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(err)
	return page
}

// sum adds up the samples of a metric that have all the labels, each written name="value".
func sum(page []byte, name string, labels ...string) (total float64) {
	for line := range bytes.Lines(page) {
		rest, ok := bytes.CutPrefix(line, []byte(name))
		if ok && (rest[0] == '{' || rest[0] == ' ') && !slices.ContainsFunc(labels, func(l string) bool { return !bytes.Contains(rest, []byte(l)) }) {
			total += number(string(bytes.TrimSpace(rest[bytes.LastIndexByte(rest, ' '):])))
		}
	}
	return total
}

// traffic is the API server's own count of requests.
type traffic struct{ statusWrites, aboutGatesOrTargets, events, reviews float64 }

func (b *bench) traffic() traffic {
	page := b.serverMetrics()
	count := func(labels ...string) float64 { return sum(page, "apiserver_request_total", labels...) }
	return traffic{
		statusWrites:        count(`group="gate.sh"`, `subresource="status"`),
		aboutGatesOrTargets: count(`group="gate.sh"`) + count(`resource="configmaps"`),
		events:              count(`resource="events"`),
		reviews:             count(`resource="subjectaccessreviews"`),
	}
}

// settle waits for the controller's Events to stop, for a minute at most.
func (b *bench) settle() {
	last := b.traffic().events
	for range 60 {
		b.sleep(time.Second)
		now := b.traffic().events
		if now == last {
			return
		}
		last = now
	}
}

// serverMetrics is the API server's page of metrics.
func (b *bench) serverMetrics() []byte {
	page, err := b.client.Get().AbsPath("/metrics").DoRaw(b.ctx)
	must(err)
	return page
}
