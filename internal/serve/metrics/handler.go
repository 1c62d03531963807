package metrics

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/common/expfmt"
)

const maxScrapes = 4

// Handler serves all series in the text format. Those of each gate are written as they are read: gathered
// first, as promhttp would have them, they take more memory than the gates do.
func (m *Metrics) Handler() http.Handler {
	scrapes := make(chan struct{}, maxScrapes)
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, "too many scrapes are under way", http.StatusServiceUnavailable)
			return
		}
		families, err := m.Registry.Gather()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		out := bufio.NewWriter(w)
		defer out.Flush()
		for _, family := range families {
			_, _ = expfmt.MetricFamilyToText(out, family) // only the scraper can fail it, by leaving
		}
		if m.perGate != nil {
			m.writeGates(out)
		}
	}))
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (m *Metrics) writeGates(out io.Writer) {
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
