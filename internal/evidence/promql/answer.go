package promql

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const (
	maxSeries = 1000
	maxBody   = 1 << 20
	maxText   = 200
	// statusCancelled is what Prometheus answers if a query is cut off, as when it shuts down.
	statusCancelled = 499
)

// Outcome is how a query ended.
type Outcome string

// The outcomes of a query.
const (
	// Answered means that the answer can be judged, though it may be empty.
	Answered Outcome = "success"
	// Unusable is the query's own fault, such as a syntax error or too many series.
	Unusable Outcome = "unusable"
	// Refused is the source's fault: a wrong address or credential, or a partial result.
	Refused Outcome = "refused"
	// Failed is the source's fault, and may pass: a timeout, a 5xx, a 429 or no connection.
	Failed Outcome = "error"
)

// Outcomes lists them all.
var Outcomes = []Outcome{Answered, Unusable, Refused, Failed}

// reply is what came of one request.
type reply struct {
	evaluator.Answer
	outcome    Outcome
	retryAfter time.Duration
}

// ask does not go through client_golang's API client: that sends a POST first, for which outbound opens a new
// connection, and it reads a sample without a value as zero.
func (e *endpoint) ask(ctx context.Context, send Send, caller, query string) reply {
	request, err := e.request(caller, query)
	if err != nil {
		return fault(Refused, "%s: %v", e.title(), err)
	}
	result := send(ctx, outbound.Caller{Reach: outbound.ReachPrivate}, request)
	var r reply
	switch status := result.Status; {
	case result.Refused:
		r = fault(Refused, "%s: %s", e.title(), result.Error)
	case result.Error != "":
		r = fault(Failed, "%s is not answering: %s", e.title(), result.Error)
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == statusCancelled:
		r = fault(Failed, "%s is not answering: status %d", e.title(), status)
	case result.Redirected: // and may have lost what says who is asking
		r = fault(Refused, "%s redirects the query; its url must be the final one", e.title())
	case result.Truncated:
		r = fault(Unusable, "the answer is larger than %d MiB; aggregate it", maxBody>>20)
	default:
		r = e.read(status, result.Body)
	}
	r.retryAfter = result.RetryAfter
	return r
}

func fault(outcome Outcome, format string, args ...any) reply {
	r := reply{Answer: evaluator.Answer{Problem: &evaluator.Problem{Message: fmt.Sprintf(format, args...), OfSource: outcome != Unusable}}, outcome: outcome}
	if outcome == Failed {
		return held(r)
	}
	return r
}

// held is for a fault that may pass in a moment.
func held(r reply) reply {
	r.Problem.Hold = evaluator.Failing
	return r
}

type envelope struct {
	Status, ErrorType, Error string
	Warnings, Infos          []string
	// IsPartial is how VictoriaMetrics marks one.
	IsPartial bool
	Data      struct {
		ResultType string
		Result     json.RawMessage
	}
}

// leavesOut finds the infos that tell of samples which are not in the answer. Names come after a quote.
var leavesOut = regexp.MustCompile(`^[^"]*(?i:ignor|omitt|exclud|dropp|skipp|incompatible)`)

// whyPartial returns the first note that is more than advice. Before Prometheus 3, infos came among the warnings.
func (e *envelope) whyPartial() (note string, isPartial bool) {
	for i, note := range slices.Concat(e.Warnings, e.Infos) {
		if isInfo := i >= len(e.Warnings) || strings.HasPrefix(note, "PromQL info:"); !isInfo || leavesOut.MatchString(note) {
			return note, true
		}
	}
	return "", e.IsPartial
}

// read quotes only what is said of the query itself. Other errors, and warnings, may have the addresses of stores.
func (e *endpoint) read(status int, body string) reply {
	var got envelope
	err := json.Unmarshal([]byte(body), &got)
	switch {
	case err == nil && got.ErrorType == "bad_data":
		return fault(Unusable, "the query is refused: %s", value.Line(got.Error, maxText))
	case status == http.StatusUnprocessableEntity: // also when a store behind the source is away
		return held(fault(Unusable, "the query has failed with status %d", status))
	case status == http.StatusBadRequest:
		return fault(Unusable, "the query is refused with status %d", status)
	case status != http.StatusOK:
		return fault(Refused, "%s refuses the query with status %d", e.title(), status)
	case err != nil || got.Status != "success" || got.Data.Result == nil:
		return fault(Refused, "%s does not answer as Prometheus does", e.title())
	}
	switch note, isPartial := got.whyPartial(); {
	case !isPartial:
	case strings.HasPrefix(note, "PromQL "), strings.HasSuffix(note, " annotations omitted"):
		return held(fault(Unusable, "the answer is partial, with the note %q", value.Clip(note, maxText)))
	default:
		return held(fault(Refused, "the answer is partial: %s gave it with a warning", e.title()))
	}
	samples, err := readSamples(got.Data.ResultType, got.Data.Result)
	if err != nil {
		return fault(Unusable, "the answer %v", err)
	}
	return reply{Answer: evaluator.Answer{Samples: samples}, outcome: Answered}
}

type series struct {
	Metric model.Metric
	// Value is a time and a number in quotes.
	Value     []json.RawMessage
	Histogram json.RawMessage
}

var errMalformed = errors.New("is malformed")

func readSamples(resultType string, result json.RawMessage) ([]evaluator.Sample, error) {
	var all []series
	var err error
	switch resultType {
	case "vector":
		err = json.Unmarshal(result, &all)
	case "scalar":
		all = make([]series, 1)
		err = json.Unmarshal(result, &all[0].Value)
	case "matrix":
		return nil, errors.New("is a range; reduce it with a function such as max_over_time")
	case "string":
		return nil, errors.New("is a string")
	default:
		return nil, errMalformed
	}
	if err != nil {
		return nil, errMalformed
	}
	if len(all) > maxSeries {
		return nil, fmt.Errorf("has too many series: the limit is %d", maxSeries)
	}
	samples := make([]evaluator.Sample, len(all))
	for i, s := range all {
		samples[i], err = s.sample()
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(samples, func(a, b evaluator.Sample) int {
		return cmp.Or(cmp.Compare(a.Series, b.Series), cmp.Compare(a.Value, b.Value))
	})
	return samples, nil
}

func (s series) sample() (sample evaluator.Sample, err error) {
	if len(s.Metric) > 0 {
		sample.Series = value.Line(s.Metric.String(), maxText)
	}
	var number string
	switch {
	case s.Histogram != nil:
		sample.Histogram = true
		return sample, nil
	case len(s.Value) != 2 || json.Unmarshal(s.Value[1], &number) != nil:
		return sample, errMalformed
	}
	sample.Value, err = strconv.ParseFloat(number, 64)
	if err != nil {
		return sample, errMalformed
	}
	return sample, nil
}

// Direct returns a function that asks the API at a URL, and waits for each answer.
func Direct(send Send, address string) (func(context.Context, evaluator.Query) evaluator.Answer, error) {
	e := &endpoint{}
	if e.compile(&v1alpha1.PrometheusSourceSpec{URL: address}) != nil {
		return nil, errors.New("must be an http or https URL, with no user name")
	}
	return func(ctx context.Context, q evaluator.Query) evaluator.Answer {
		named := *e
		named.name = q.Source
		got := named.ask(ctx, send, "", q.Text).Answer
		if got.Problem == nil && len(got.Samples) == 0 && q.JudgesEmpty {
			return believeEmpty(named.ask(ctx, send, "", e.heartbeatFor(q.Text)).Answer)
		}
		return got
	}, nil
}
