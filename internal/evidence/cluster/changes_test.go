package cluster

import (
	"crypto/rand"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestWhatAGateKeepsOfChangesIsBounded(t *testing.T) {
	noise := ""
	for len(noise) < 64<<10 {
		noise += rand.Text()
	}
	small, large := fixture.Object(`{metadata: {name: a}}`), fixture.Object(`{metadata: {name: a}, data: {a: x`+noise+`}}`)
	for o, fit := range map[*object.Object]int{small: maxChanges, large: maxChangeBytes / large.Size()} {
		l := &logged{log: &changeLog{}}
		after := func(n int) evaluator.Changes {
			for range n {
				l.add(&evaluator.Change{Before: o, After: o})
			}
			return l.log.take()
		}
		fixture.Equal(t, "changes kept", len(after(fit).List), fit)
		tooMany := after(fit + 10)
		fixture.Equal(t, "past the bound, all are lost", tooMany.Lost && tooMany.List == nil, true)
		fixture.Equal(t, "changes kept in the next turn", len(after(1).List), 1)
	}
}

func TestAGateKeepsNoChangeThatItCannotJudge(t *testing.T) {
	whole := fixture.Object(`{metadata: {name: a, resourceVersion: "1"}, data: {a: b}}`)
	metadata, _ := object.ParseMetadata([]byte(whole.JSON()))
	l := &logged{log: &changeLog{}}
	l.add(&evaluator.Change{After: metadata})
	l.add(&evaluator.Change{Before: whole.Outline(""), After: whole})
	l.add(&evaluator.Change{Before: whole.Outline("")})
	fixture.Equal(t, "changes", len(l.log.take().List), 0)
}
