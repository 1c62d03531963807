package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/testenv"
)

// Prometheus is a real one, which runs until the test ends.
type Prometheus struct{ *testenv.Prometheus }

// Tool returns the path of a program that hack/tool.sh knows.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := testenv.Tool(t.Context(), name)
	Must(t, err)
	return path
}

func StartPrometheus(t *testing.T, scrape testenv.Scrape, ruleFiles ...string) Prometheus {
	t.Helper()
	p, err := testenv.StartPrometheus(Tool(t, "prometheus"), scrape, ruleFiles...)
	Must(t, err)
	t.Cleanup(func() {
		if err := p.Close(); err != nil || t.Failed() {
			t.Errorf("Prometheus ended with %v, and its log ends:\n%s", err, LastLines(p.Logs(), 10))
		}
	})
	return Prometheus{p}
}

// Exporting starts an exporter with these series and a Prometheus, and waits until that has scraped them.
func (s *Sandbox) Exporting(series []string, ruleFiles ...string) (*testenv.Exporter, Prometheus) {
	s.T.Helper()
	exporter := testenv.StartExporter()
	s.T.Cleanup(exporter.Close)
	exporter.Set(series...)
	p := StartPrometheus(s.T, exporter.Scrape(), ruleFiles...)
	p.WaitValues(s.T, "up", "1")
	return exporter, p
}

// PrometheusSource creates one whose name is the sandbox's and the suffix. fields are more of its spec.
func (s *Sandbox) PrometheusSource(suffix, url string, fields ...string) *Applied {
	s.T.Helper()
	spec := strings.Join(append([]string{fmt.Sprintf("url: %q", url)}, fields...), ", ")
	return s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: PrometheusSource, metadata: {name: $NS` + suffix + `}, spec: {` + spec + `}}`)
}

// Values runs a query. It leaves out NaN, which is what a quantile of no observations gives.
func (p Prometheus) Values(query string) ([]string, error) {
	page, err := Get(p.Addr, "/api/v1/query?query="+url.QueryEscape(query))
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, page)
	}
	var response struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	err = json.Unmarshal([]byte(page), &response)
	var values []string
	for _, sample := range response.Data.Result {
		if value := fmt.Sprint(sample.Value[1]); value != "NaN" {
			values = append(values, value)
		}
	}
	return values, err
}

func (p Prometheus) WaitValues(t *testing.T, query string, want ...string) {
	t.Helper()
	Eventually(t, func() error {
		got, err := p.Values(query)
		return errors.Join(err, Expect(slices.Equal(got, want), "%s = %v, want %v", query, got, want))
	})
}

// FedPrometheus starts one that scrapes nothing, and has only what Past and KeepUp give it.
func FedPrometheus(t *testing.T) Prometheus {
	t.Helper()
	p := StartPrometheus(t, testenv.Scrape{Job: "none"})
	p.WaitValues(t, "vector(1)", "1")
	return p
}

// Past gives a series, written as name,label=value, the value 1 from so long ago to so long ago.
func (p Prometheus) Past(t *testing.T, series string, from, to time.Duration) {
	t.Helper()
	labels, now := map[string]string{}, time.Now()
	for pair := range strings.SplitSeq("__name__="+series, ",") {
		name, value, _ := strings.Cut(pair, "=")
		labels[name] = value
	}
	Must(t, p.Write(t.Context(), labels, 1, now.Add(-to).Add(-(from-to).Truncate(15*time.Second)), now.Add(-to)))
}

// KeepUp has a target be up from now until the test ends.
func (p Prometheus) KeepUp(t *testing.T) {
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(time.Second) {
			now := time.Now()
			_ = p.Write(ctx, map[string]string{"__name__": "up"}, 1, now, now) // the next round tries again
		}
	}()
}
