package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"sigs.k8s.io/yaml"
)

// Tool returns the path of a program that hack/tool.sh knows, which installs it if need be.
func Tool(ctx context.Context, name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(root, "hack", "tool.sh"), name)
	cmd.Stderr = &complaints
	path, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("set up %s: %w\n%s", name, err, &complaints)
	}
	return strings.TrimSpace(string(path)), nil
}

// Scrape is one job of a Prometheus, which is scraped every second.
type Scrape struct {
	Job         string
	HonorLabels bool
	// Targets are host:port, and Labels are added to their series.
	Targets []string
	Labels  map[string]string
}

// Prometheus is a real one, on loopback.
type Prometheus struct {
	*Process
	Addr string
	dir  string
}

// StartPrometheus runs the program at path, with the given rule files. It does not wait: the first scrape
// comes some five seconds later.
func StartPrometheus(path string, scrape Scrape, ruleFiles ...string) (_ *Prometheus, err error) {
	p := &Prometheus{}
	p.Addr, err = FreeAddr()
	if err != nil {
		return nil, err
	}
	config, err := yaml.Marshal(map[string]any{
		"global":     map[string]string{"scrape_interval": "1s", "evaluation_interval": "1s"},
		"rule_files": ruleFiles,
		"scrape_configs": []any{map[string]any{
			"job_name": scrape.Job, "honor_labels": scrape.HonorLabels,
			"static_configs": []any{map[string]any{"targets": scrape.Targets, "labels": scrape.Labels}},
		}},
	})
	if err != nil {
		return nil, err
	}
	p.dir, err = os.MkdirTemp("", "prometheus-")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(p.dir, "prometheus.yaml")
	err = os.WriteFile(file, config, 0o600)
	if err == nil {
		p.Process, err = StartProcess(Command{Path: path, Args: []string{"--config.file=" + file, "--storage.tsdb.path=" + filepath.Join(p.dir, "data"), "--web.listen-address=" + p.Addr, "--web.enable-remote-write-receiver"}})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

// URL is for a PrometheusSource.
func (p *Prometheus) URL() string { return "http://" + p.Addr }

// Close stops the program, and removes its data.
func (p *Prometheus) Close() error { return errors.Join(p.Stop(), os.RemoveAll(p.dir)) }

// Exporter serves, on loopback, whatever series it was last given.
type Exporter struct {
	*httptest.Server
	page atomic.Pointer[string]
}

// StartExporter returns one that has no series yet. Close it when done.
func StartExporter() *Exporter {
	e := &Exporter{}
	e.Set()
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		page := e.page.Load()
		if page == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, *page)
	}))
	return e
}

// Set replaces the series. Each is a line such as errors{version="v1"} 0.5.
func (e *Exporter) Set(series ...string) { e.page.Store(new(strings.Join(append(series, ""), "\n"))) }

// Fail makes scrapes fail until the next Set.
func (e *Exporter) Fail() { e.page.Store(nil) }

// Scrape is a job for this exporter, whose series keep the labels that they are given.
func (e *Exporter) Scrape() Scrape {
	return Scrape{Job: "exporter", HonorLabels: true, Targets: []string{e.Listener.Addr().String()}}
}
