package metrics

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const maxScrapes = 4

// Handler serves all series in the text format. Those of each gate bypass promhttp, and are written as they are read.
// With 50,000 gates a scrape then allocates 18 MB, and not 86.
func (m *Metrics) Handler() http.Handler {
	registry := promhttp.HandlerFor(m.Registry, promhttp.HandlerOpts{DisableCompression: true})
	scrapes := make(chan struct{}, maxScrapes)
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, "too many scrapes are under way", http.StatusServiceUnavailable)
			return
		}
		r.Header.Del("Accept") // so that the format is text, to which more can be appended
		registry.ServeHTTP(w, r)
		if m.perGate != nil {
			m.writeGates(w)
		}
	}))
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (m *Metrics) writeGates(w io.Writer) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	const state, since = "gate_state", "gate_last_transition_timestamp_seconds"
	header := func(name, help string) { fmt.Fprintf(out, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help) }
	type transition struct {
		namespace, name string
		at              int64
	}
	var transitions []transition
	header(state, "A gate's state and reason. Always 1.")
	for g := range m.perGate {
		// The API server allows nothing in a name that needs escaping.
		fmt.Fprintf(out, "%s{name=\"%s\",namespace=\"%s\",reason=\"%s\",state=\"%s\"} 1\n", state, g.Key.Name, g.Key.Namespace, labelEscaper.Replace(g.Reason), labelEscaper.Replace(g.State))
		if !g.Since.IsZero() {
			transitions = append(transitions, transition{g.Key.Namespace, g.Key.Name, g.Since.Unix()})
		}
	}
	header(since, "When a gate last opened or closed.")
	for _, t := range transitions {
		fmt.Fprintf(out, "%s{name=\"%s\",namespace=\"%s\"} %d\n", since, t.name, t.namespace, t.at)
	}
}
