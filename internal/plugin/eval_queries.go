package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gate.sh/controller/internal/evidence/promql"
	"gate.sh/controller/pkg/evaluator"
)

// queryOptions are eval's flags for promql conditions.
type queryOptions struct {
	url     string
	results []string
}

func (o *queryOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.url, "prometheus", "", "The URL of a Prometheus to send the gates' queries to, in place of every PrometheusSource")
	flags.StringArrayVar(&o.results, "promql-result", nil, "QUERY=[VALUE,...] stands in for the answer to a query, given by its rendered text or its place, such as when[0]; may be repeated")
}

// answers serves the queries of one run.
type answers struct {
	ctx context.Context
	// given has the stand-ins, and used those of their keys that some query has matched.
	given map[string]evaluator.Answer
	used  map[string]bool
	ask   func(context.Context, evaluator.Query) evaluator.Answer // nil without --prometheus
	// asked lets a gate be judged several times on one answer.
	asked map[evaluator.Query]evaluator.Answer
}

func (o *queryOptions) open(ctx context.Context, send promql.Send) (*answers, error) {
	a := &answers{ctx: ctx, given: map[string]evaluator.Answer{}, used: map[string]bool{}, asked: map[evaluator.Query]evaluator.Answer{}}
	for _, text := range o.results {
		key, answer, err := parseAnswer(text)
		if err != nil {
			return nil, fmt.Errorf("--promql-result: %w", err)
		}
		if _, repeated := a.given[key]; repeated {
			return nil, fmt.Errorf("--promql-result: %q is given twice", key)
		}
		a.given[key] = answer
	}
	if o.url == "" {
		return a, nil
	}
	var err error
	a.ask, err = promql.Direct(send, o.url)
	if err != nil {
		return nil, fmt.Errorf("--prometheus: %w", err)
	}
	return a, nil
}

// parseAnswer cuts at the last "=", since a query has its own.
func parseAnswer(text string) (key string, answer evaluator.Answer, _ error) {
	cut := strings.LastIndex(text, "=")
	if cut <= 0 {
		return "", answer, errors.New("expected QUERY=[VALUE,...], such as when[0]=0.02")
	}
	key, values := strings.TrimPrefix(strings.TrimSpace(text[:cut]), "spec."), strings.TrimSpace(text[cut+1:])
	if values == "" {
		return key, answer, nil
	}
	for item := range strings.SplitSeq(values, ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil {
			return "", answer, fmt.Errorf("%q is not a number: expected QUERY=[VALUE,...], such as when[0]=0.02", item)
		}
		answer.Samples = append(answer.Samples, evaluator.Sample{Value: number})
	}
	return key, answer, nil
}

func (a *answers) answer(q evaluator.Query) evaluator.Answer {
	place, text := strings.TrimPrefix(q.Path, "spec."), strings.TrimSpace(q.Text)
	amongRules := strings.TrimPrefix(place, "rules.") // of a class
	a.used[place], a.used[text], a.used[amongRules] = true, true, true
	for _, key := range []string{place, text, amongRules} {
		if answer, given := a.given[key]; given {
			return answer
		}
	}
	if a.ask == nil {
		return evaluator.Answer{Problem: &evaluator.Problem{Message: "it was not asked; give --prometheus URL, or --promql-result '" + place + "=VALUE'"}}
	}
	q.Path, q.Interval = "", 0
	answer, known := a.asked[q]
	if !known {
		answer = a.ask(a.ctx, q)
		if answer.Problem != nil {
			answer.Problem.Hold = evaluator.NotHeld // there is no later answer to wait for
		}
		a.asked[q] = answer
	}
	return answer
}

// unused refuses a stand-in that no query has matched: mistyped, it would let the real answer decide.
func (a *answers) unused() error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(a.given)) {
		if !a.used[key] {
			errs = append(errs, fmt.Errorf("--promql-result: no gate has asked %q; give a query as it is rendered, or its place, such as when[0]", key))
		}
	}
	return errors.Join(errs...)
}
