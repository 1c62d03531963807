package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

const (
	peerTimeout    = 2 * time.Second
	warningTimeout = time.Second
)

// judge serves one review. Its methods take the new object and the old, which may be nil, and return warnings or a refusal.
type judge struct {
	Cluster
	ctx   context.Context
	turns chan struct{}
}

// takeTurn waits for the right to compile.
func (j *judge) takeTurn() (done func()) {
	select {
	case j.turns <- struct{}{}:
	case <-j.ctx.Done():
		panic(http.ErrAbortHandler)
	}
	return func() { <-j.turns }
}

func (j *judge) class(class, old *object.Object) ([]string, error) {
	if old != nil && gjson.Get(old.JSON(), "spec").Raw == gjson.Get(class.JSON(), "spec").Raw {
		return nil, nil // an invalid class can still be relabelled and finalized
	}
	defer j.takeTurn()()
	compiled := evaluator.Compiler{}.CompileClass([]byte(class.JSON()))
	return compiled.Warnings(), compiled.Err()
}

// compiled is a gate's program, and its when.
type compiled struct {
	*evaluator.Program
	when gjson.Result
	// classFault is set if it is the class that is at fault, which is no reason to refuse the gate.
	classFault bool
}

func (j *judge) compile(gate *object.Object) compiled {
	defer j.takeTurn()()
	spec := gjson.Get(gate.JSON(), "spec")
	c := compiled{Program: evaluator.Compile([]byte(spec.Raw)), when: spec.Get("when")}
	c.classFault = c.LacksClass()
	if c.LacksClass() && j.Class != nil {
		if stored, class := j.Class(c.ClassName()); class != nil {
			c = compiled{c.WithClass(class, nil), gjson.Get(stored.JSON(), "spec.rules.when"), class.Err() != nil}
		}
	}
	c.Program = c.For(gate.Key())
	if gate.Labels().Get(v1alpha1.LockedLabel) == "true" {
		c.Program = c.Locked()
	}
	return c
}

func (j *judge) gate(gate, old *object.Object) ([]string, error) {
	program := j.compile(gate)
	switch err := program.Err(); {
	case program.classFault && j.Class == nil:
		return nil, nil
	case program.classFault:
		return []string{value.Line(err.Error(), 256)}, nil
	case err != nil && old == nil:
		return nil, err
	case err != nil:
		// An invalid gate can still be overridden, relabelled and finalized.
		if before := j.compile(old); before.Err() != nil && before.Hash() == program.Hash() {
			return nil, nil
		}
		return nil, err
	}
	var conditions []v1alpha1.Condition
	_ = json.Unmarshal([]byte(program.when.Raw), &conditions) // it has compiled
	for i, c := range conditions {
		if c.Operator != "unique" || c.Negate {
			continue
		}
		if why := duplicate(j.ctx, gate, old, c, j.Peers); why != "" {
			return nil, fmt.Errorf("%s.when[%d]: %s", program.RulesPath(), i, why)
		}
	}
	ctx, cancel := context.WithTimeout(j.ctx, warningTimeout)
	defer cancel()
	return warnings.For(ctx, program.Program, gate.Namespace(), j.World(gate.Namespace())), nil
}

// duplicate evaluates one condition by itself, and returns why it fails if the gate is taking a
// value that another has.
func duplicate(ctx context.Context, gate, old *object.Object, c v1alpha1.Condition, peers Peers) string {
	spec, _ := json.Marshal(v1alpha1.Conditions{When: []v1alpha1.Condition{c}})
	program := evaluator.Compile(spec)
	if program.Err() != nil || strings.Contains(c.Field, "external") {
		return "" // it is about a target or an output, or its value must not be shown
	}
	read := program.Reads(gate.Namespace())[0]
	own, has := read.Holder(gate)
	if !has {
		return ""
	}
	if old != nil {
		if before, _ := read.Holder(old); before == own {
			return ""
		}
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	candidates := peers(ctx, gate.Namespace(), read)
	if quoted, _ := json.Marshal(own.Value); string(quoted) == `"`+own.Value+`"` {
		// Looking for the text first spares decoding every gate.
		candidates = slices.DeleteFunc(candidates, func(o *object.Object) bool { return !strings.Contains(o.JSON(), own.Value) })
	}
	verdict := program.Evaluate(evaluator.Input{Gate: gate, Selections: []evaluator.Selection{{Objects: candidates}}, Explain: true})
	if verdict.Result != truth.False {
		return ""
	}
	return verdict.Rules[0].Detail
}
