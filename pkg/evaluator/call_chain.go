package evaluator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/truth"
)

// The calls are replayed at each evaluation: those with an exchange are checked against it, and the
// first without one is asked for. So the targets and the clock are read afresh after every call.

// chain is how far the replay got.
type chain struct {
	finding
	// failed means that a call has ended the evaluation.
	failed bool
	// excused has the results of the calls that have failed within their grace periods.
	excused map[string]any
}

// errOutdated means that the exchanges are not those that the rules would ask for now.
var errOutdated = errors.New("outdated")

// followCalls puts the calls' results in env, and returns their part in the verdict.
func (e *evaluation) followCalls(env *condition.Env) chain {
	result, err := e.replay(env, e.in.Exchanges)
	if err != nil {
		e.verdict.Discarded = true
		result, _ = e.replay(env, nil)
	}
	return result
}

func (e *evaluation) replay(env *condition.Env, exchanges []Exchange) (chain, error) {
	results := map[string]any{}
	env.Data["external"] = results
	all := chain{finding: finding{result: truth.True}}
	stop := func(from int, why value.Unknown) (chain, error) {
		for _, c := range e.calls[from:] {
			results[c.fixed.Name] = why
		}
		all.finding = all.and(finding{result: condition.Failure(why), blockers: []string{why.Why}})
		for _, c := range e.calls[from:] {
			if why.Pending && !c.continueOnError && all.excused[c.fixed.Name] == nil && e.graceIsOver(c.grace) {
				all.finding = all.and(finding{result: truth.Unknown, blockers: []string{"call " + c.fixed.Name + " has failed, and its grace period is over"}})
			}
		}
		return all, nil
	}
	if len(e.calls) > 0 && e.overrideInForce() != nil {
		return stop(0, value.Unknown{Why: "no call is made during an override"})
	}
	if len(e.calls) > 0 && !e.verdict.RollbackUntil.IsZero() {
		return stop(0, value.Unknown{Why: "no call is made during a rollback"})
	}
	for i := range e.calls {
		c := &e.calls[i]
		name := c.fixed.Name
		var made *Exchange
		if len(exchanges) > 0 && exchanges[0].Request.Name == name {
			made, exchanges = &exchanges[0], exchanges[1:]
		}
		request, err := c.prepare(env, made != nil)
		held := e.verdict.Hold != NotHeld && !e.in.Stale || e.verdict.Unfinished
		var outcome callResult
		switch {
		case err != nil && condition.Failure(err) == truth.Pending, request != nil && made == nil && held:
			return stop(i, value.Unknown{Why: "call " + name + " waits for a held target", Pending: true})
		case made != nil && (err != nil || !request.same(made.Request)), request != nil && made == nil && len(exchanges) > 0:
			return chain{}, errOutdated
		case err != nil:
			outcome.error = "not sent: " + err.Error()
		case request == nil:
		case made == nil:
			e.verdict.Call = request
			if e.in.Unsent != nil {
				result, _, message := e.noteProblem(e.in.Unsent)
				return stop(i, value.Unknown{Why: message, Pending: result == truth.Pending})
			}
			return stop(i, value.Unknown{Why: "call " + name + " is under way", Pending: true})
		case made.Response.NotMade:
			return stop(i, value.Unknown{Why: "call " + name + " was not made"})
		default:
			outcome = c.result(made.Response)
		}
		results[name] = outcome.data(name)
		if excuse := e.excuseCall(c, outcome); excuse != "" {
			if all.excused == nil {
				all.excused = map[string]any{}
			}
			why := value.Unknown{Why: "call " + name + " failed: " + outcome.error + excuse, Pending: true}
			all.excused[name], results[name] = results[name], why
			if !c.continueOnError {
				return stop(i+1, why)
			}
			continue
		}
		if outcome.error != "" && !c.continueOnError {
			for _, later := range e.calls[i+1:] {
				results[later.fixed.Name] = value.Unknown{Why: "call " + later.fixed.Name + " was not reached"}
			}
			if outcome.called && !c.url.Private && !env.Private {
				name += " to " + value.Clip(request.URL.Host, 200)
			}
			return chain{finding: finding{result: truth.False, blockers: []string{"call " + name + " failed: " + outcome.error}}, failed: true}, nil
		}
	}
	return all, nil
}

// excuseCall notes a call's result for its grace period, and says in words if a failure is excused.
func (e *evaluation) excuseCall(c *call, outcome callResult) (excuse string) {
	switch {
	case outcome.error != "":
		excuse = e.lapses(c.grace, outcome.Refused)
	case outcome.called, e.graceState(c.grace) != nil: // one that is skipped no longer fails
		e.holds(c.grace)
	}
	if excuse != "" {
		e.expireBy(e.in.Now.Add(e.pacing.Delay)) // an open gate's period could outlast the grace
	}
	return excuse
}

// prepare returns no request for a call that is skipped. One that has been made is not asked again
// whether it should have been: its effect has happened, and the outputs must learn of it.
func (c *call) prepare(env *condition.Env, made bool) (*Request, error) {
	if !made {
		switch result, blockers := c.clause.Check(env); result {
		case truth.True:
		case truth.False:
			return nil, nil
		default:
			return nil, value.Unknown{Why: blockers[0].String(), Pending: result == truth.Pending}
		}
	}
	return c.render(env)
}

type callResult struct {
	Response
	called bool
	error  string
}

func (c *call) result(r Response) callResult {
	result := callResult{Response: r, called: true, error: r.Error}
	switch expected := c.fixed.ExpectedStatus; {
	case r.Error != "", expected != 0 && r.Status == expected:
	case c.fixed.turnedIntoGet(r.Status):
		result.error = fmt.Sprintf("status %d, a redirect that would turn the %s into a GET", r.Status, c.fixed.Method)
	case expected != 0:
		result.error = fmt.Sprintf("status %d, expected %d", r.Status, expected)
	case r.Status >= 400:
		result.error = fmt.Sprintf("status %d", r.Status)
	}
	return result
}

// data is external.<name>.
func (r callResult) data(name string) map[string]any {
	none := value.Unknown{Why: "call " + name + " has no response", Absent: !r.called && r.error == ""}
	data := map[string]any{
		"status": "", "body": none, "json": none, "error": r.error,
		"called": strconv.FormatBool(r.called), "truncated": r.Truncated, "redirected": r.Redirected,
	}
	if r.Status == 0 {
		return data
	}
	data["status"], data["body"] = strconv.Itoa(r.Status), r.Body
	var parsed any
	switch {
	case r.Truncated:
		data["body"], parsed = value.Truncated(r.Body), value.Unknown{Why: "the body of call " + name + " is truncated"}
	case utiljson.Unmarshal([]byte(strings.TrimPrefix(r.Body, "\uFEFF")), &parsed) != nil:
		parsed = value.Unknown{Why: "the body of call " + name + " is not JSON"}
	}
	data["json"] = parsed
	return data
}

// useCall notes a read under external, which sees the calls compiled so far.
func (c *compilation) useCall(ref template.Ref) (private bool, err error) {
	path := ref.Path
	private = len(path) < 3 || !slices.Contains([]string{"status", "error", "called", "truncated", "redirected"}, path[2].Key)
	switch {
	case !ref.Required || len(path) < 2:
	case path[1].Kind != fieldpath.ByKey || c.callIndex(path[1].Key) < 0:
		err = errors.New("there is no such call before this point")
	case len(path) == 2 || path.Under("external", path[1].Key, "json"):
	case len(path) > 3 || private && !path.Under("external", path[1].Key, "body"):
		err = errors.New("a call has status, body, error, called, truncated, redirected and json")
	}
	return private, neverExists(path, err)
}
