package promql

import (
	"fmt"
	"regexp"
	"time"

	"github.com/prometheus/common/model"

	"gate.sh/controller/pkg/evaluator"
)

// The default heartbeat takes a sample of up that is this young. The most allows for a scrape each minute.
const leastFreshness, mostFreshness = 10 * time.Second, 90 * time.Second

var queryRange = regexp.MustCompile(`\[\s*((?:\d+(?:ms|[smhdwy]))+)\s*[\]:]`)

// heartbeatFor returns the query that vouches for an empty answer to another. Nothing marks up as stale when a feed
// dies, so the default goes by the age of its samples. A rate can be empty once half of its range has no samples.
func (e *endpoint) heartbeatFor(query string) string {
	if e.heartbeat != "" {
		return e.heartbeat
	}
	freshness := mostFreshness
	for _, match := range queryRange.FindAllStringSubmatch(query, -1) {
		if length, err := model.ParseDuration(match[1]); err == nil {
			freshness = min(freshness, max(time.Duration(length)/2, leastFreshness))
		}
	}
	return fmt.Sprintf("count(up == 1 and time() - timestamp(up) < %d)", freshness/time.Second)
}

// believeEmpty is what an empty answer comes to, given the heartbeat's.
func believeEmpty(heartbeat evaluator.Answer) evaluator.Answer {
	switch {
	case heartbeat.Problem != nil:
		return evaluator.Answer{Problem: &evaluator.Problem{Hold: heartbeat.Problem.Hold, OfSource: heartbeat.Problem.OfSource, Message: "the answer is empty, and there is no heartbeat: " + heartbeat.Problem.Message}}
	case len(heartbeat.Samples) == 0:
		return evaluator.Answer{Problem: &evaluator.Problem{Message: "the answer is empty, and so is the source's heartbeat: is anything being scraped?"}}
	}
	return evaluator.Answer{}
}
