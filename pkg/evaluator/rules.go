package evaluator

import (
	"cmp"
	"maps"

	"github.com/tidwall/gjson"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// maxRulesCost is for the gate's own conditions, calls and outputs.
const maxRulesCost = 2_000_000

// judgeRules runs what follows the targets: calls, outputs, when and or, and failWhen.
func (e *evaluation) judgeRules() finding {
	if e.clause.Empty() && len(e.calls)+len(e.outputs)+len(e.failWhen) == 0 {
		return finding{result: truth.True}
	}
	env := e.gateEnv()
	e.env = env
	defer func() {
		e.expireBy(env.Lasts.Until)
		e.work.rules = env.Budget.Spent
	}()
	calls := e.followCalls(env)
	if calls.failed {
		e.callFailed = true
		calls.failures = e.checkFailWhen(env)
		return calls.finding
	}
	switch outputs := e.newOutputs(env); {
	case calls.result != truth.True: // an output must not record a call that has not happened
	case e.unsettled && len(outputs) > 0:
		// New ones would start the judging afresh, each time. Nor may the gate open without them.
		calls.finding = calls.and(blocked(truth.Pending, wholeGate(unfinished.Reason, unfinished.Why)))
	default:
		e.verdict.Effects.Outputs = outputs
	}
	var outcomes []condition.Outcome
	env.Trace = func(o condition.Outcome) {
		e.explain(o.Path, o.Result, o.Detail())
		if e.ownRulesMayEnd() {
			outcomes = append(outcomes, o)
		}
	}
	result, blockers := e.clause.Check(env)
	if len(e.windows) > 0 && calls.result == truth.True {
		e.outcomes = outcomes
	}
	if result >= truth.Pending && e.ownRulesMayEnd() {
		e.endWithOwnRules(outcomes)
	}
	f := finding{result: result}
	e.verdict.Revisions.Other = e.verdict.Revisions.Other || condition.ShowOtherRevision(blockers)
	for _, outcome := range blockers {
		f.blockers = append(f.blockers, e.conditionBlocker(outcome))
	}
	if results, called := env.Data["external"].(map[string]any); called {
		maps.Copy(results, calls.tolerated) // failWhen sees through a grace period
	}
	f.failures = e.checkFailWhen(env)
	return calls.and(f)
}

func (e *evaluation) explain(path string, result truth.Value, detail string) {
	if e.in.Explain {
		e.verdict.Rules = append(e.verdict.Rules, Rule{path, result, value.Line(detail, maxMessageLine)})
	}
}

// gate is the gate as rules see it. It has nothing that its own status writes change, but for
// the state and the outputs.
func (e *evaluation) gate() map[string]any {
	if e.gateData != nil {
		return e.gateData
	}
	data := map[string]any{}
	for name, part := range gjson.Parse(e.in.Gate.JSON()).ForEach {
		if name.Str == "status" {
			continue // most of a gate, and replaced below
		}
		var decoded any
		if err := utiljson.Unmarshal([]byte(part.Raw), &decoded); err != nil {
			panic(err) // the API server has sent it, and its spec has been decoded
		}
		data[name.Str] = decoded
	}
	if metadata, ok := data["metadata"].(map[string]any); ok {
		delete(metadata, "resourceVersion")
	}
	if spec, ok := data["spec"].(map[string]any); ok && e.params != "" {
		spec["params"] = decodeParams(e.params)
	}
	data["status"], e.gateData = e.statusData(asData(e.verdict.Status.Outputs)), data
	return data
}

func (e *evaluation) statusData(outputs map[string]any) map[string]any {
	return map[string]any{"outputs": outputs, "state": string(cmp.Or(e.in.Previous.State, v1alpha1.Closed))}
}

func (e *evaluation) gateEnv() *condition.Env {
	targets := map[string]any{}
	for i := range e.results {
		targets[e.targets[i].name] = e.results[i].data(&e.targets[i], e.in.Shared)
	}
	data := maps.Clone(e.gate())
	data["targets"] = targets
	if e.namesGate { // or it would show in a template that prints all of its data
		data["gate"] = maps.Clone(e.gate())
	}
	return &condition.Env{
		Data: data, Now: e.in.Now, Budget: &value.Budget{Limit: maxRulesCost}, Private: e.private,
		Duplicate: func(census int, text string) (string, error) { return e.duplicate(census, text, nil) },
		Ask:       e.ask, Measured: e.measured, Approved: e.approved,
	}
}
