package graph

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"gate.sh/controller/internal/inspect"
)

var awkward = inspect.Graph{
	"end":                {State: inspect.Closed, Needs: []string{"end", "absent", "a\"]\n<b>\\N&lt;#`", "end"}},
	"a\"]\n<b>\\N&lt;#`": {State: inspect.Opened},
}

func TestMermaidIsSortedAndKeepsLabelsAsText(t *testing.T) {
	want := `flowchart LR
  n0["a#34;#93; #60;b#62;#92;N#38;lt#59;#35;#96;<br>Opened"]:::Opened
  n1["end<br>Closed"]:::Closed
  n1 --> n0
  n1 --> n1
  classDef Closed fill:#ffc9c9,color:#000000
  classDef Opened fill:#b7e4c7,color:#000000
`
	if diff := cmp.Diff(want, Mermaid(awkward)); diff != "" {
		t.Error(diff)
	}
}

func TestDOTIsSortedAndKeepsLabelsAsText(t *testing.T) {
	want := `digraph gates {
  rankdir=LR;
  node [shape=box, style="rounded,filled"];
  n0 [label="a\"] <b>\\N&amp;lt;#` + "`" + `\nOpened", fillcolor="#b7e4c7"];
  n1 [label="end\nClosed", fillcolor="#ffc9c9"];
  n1 -> n0;
  n1 -> n1;
}
`
	if diff := cmp.Diff(want, DOT(awkward)); diff != "" {
		t.Error(diff)
	}
}
