package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	awaitedGates = 5000
	tangledGates = 300
)

// pluginRun is a command of the plugin that has ended.
type pluginRun struct {
	output []byte
	ended  time.Time
	took   time.Duration
	cpu    time.Duration
}

// startPlugin sends the output to a file, as a pipeline does. The command must end with 0 or 1.
func (b *bench) startPlugin(args ...string) (wait func() pluginRun) {
	out, err := os.CreateTemp(b.cluster.Dir, "plugin-")
	must(err)
	cmd := exec.CommandContext(b.ctx, b.plugin, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + b.cluster.Kubeconfig, "HOME=" + b.cluster.Dir}, out, out
	began, ended := time.Now(), make(chan time.Time, 1)
	must(cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is looked at below
		ended <- time.Now()
	}()
	return func() pluginRun {
		at := b.await(ended)
		must(out.Close())
		output, err := os.ReadFile(out.Name())
		must(err)
		if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
			must(fmt.Errorf("%s exited with %d: %.2000s", args[0], code, output))
		}
		return pluginRun{output, at, at.Sub(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	}
}

func (b *bench) runPlugin(args ...string) pluginRun { return b.startPlugin(args...)() }

// commands runs the plugin on many gates.
func (b *bench) commands() {
	b.evalUnique(awaitedGates / 10)
	b.evalUnique(awaitedGates)
	b.watch(gates, "")
	b.start()
	b.waitForAll()
	b.explainTangle()
}

func (b *bench) evalUnique(n int) {
	var file strings.Builder
	for i := range n {
		fmt.Fprintf(&file, "---\napiVersion: gate.sh/v1alpha1\nkind: Gate\nmetadata: {name: gate-%[1]d, namespace: team-%d}\n"+
			"spec:\n  params: {host: host-%[1]d}\n  when: [{field: spec.params.host, operator: unique}]\n", i, i/perNamespace)
	}
	name := filepath.Join(b.cluster.Dir, "unique.yaml")
	must(os.WriteFile(name, []byte(file.String()), 0o600))
	ran := b.runPlugin("eval", "--local", "-f", name)
	if opened := bytes.Count(ran.output, []byte("Opened")); opened != n {
		must(fmt.Errorf("eval opened %d of %d gates: %.2000s", opened, n, ran.output))
	}
	b.report(fmt.Sprintf("eval, %d with unique: s", n), ran.took.Seconds())
}

func (b *bench) waitForAll() {
	step("creating %d gates", awaitedGates)
	keys := b.fill("team", awaitedGates, func(_ int, key types.NamespacedName) error {
		return b.create(gates, key, "", gateOn(named(key.Namespace, "switch")))
	})
	b.settle()
	wait, opened := b.startPlugin("wait", "-A", "--timeout=3m"), b.expectState("Opened", keys...)
	b.sleep(5 * time.Second)
	b.each(awaitedGates/perNamespace, func(i int) error {
		return b.create(configMaps, named(keys[i*perNamespace].Namespace, "switch"), "", data(true))
	})
	last, ran := b.await(opened), wait()
	if open := bytes.Count(ran.output, []byte(" is open\n")); open != awaitedGates {
		must(fmt.Errorf("wait saw %d of %d gates open", open, awaitedGates))
	}
	b.report("wait: exits s after the last opening", ran.ended.Sub(last).Seconds())
	b.report("wait: CPU s", ran.cpu.Seconds())
}

// explainTangle has each gate select all the others.
func (b *bench) explainTangle() {
	must(b.namespace("tangle"))
	keys := make([]types.NamespacedName, tangledGates)
	for i := range keys {
		keys[i] = numbered("tangle", i)
	}
	judged := b.expectState("Closed", keys...)
	b.each(tangledGates, func(i int) error {
		return b.create(gates, keys[i], "", `"spec":{"targets":[{"selector":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate"},"validators":[{"matchCondition":{"type":"Opened"}}]}]}`)
	})
	b.await(judged)
	b.sleep(10 * time.Second)
	for _, format := range []string{"", "json"} {
		ran := b.runPlugin("explain", "-n", "tangle", keys[0].Name, "--output="+format)
		b.report(strings.TrimSpace("explain "+format)+": KiB", float64(len(ran.output))/1024)
	}
}
