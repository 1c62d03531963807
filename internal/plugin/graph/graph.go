// Package graph writes a dependency graph as Mermaid or as Graphviz DOT. Labels are only ever
// text: nodes are known by number, and each format has its own escaping.
package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"gate.sh/controller/internal/inspect"
)

var fills = map[inspect.State]string{
	inspect.Opened: "#b7e4c7", inspect.Closed: "#ffc9c9", inspect.Stalled: "#e599f7", inspect.Pending: "#ffec99", inspect.Missing: "#ffffff", inspect.Unreadable: "#dee2e6",
}

// sorted numbers the nodes in the order of their labels, and gives each edge once.
func sorted(g inspect.Graph) (labels []string, edges [][2]int) {
	labels = slices.Sorted(maps.Keys(g))
	for from, label := range labels {
		for _, need := range g[label].Needs {
			if to, ok := slices.BinarySearch(labels, need); ok {
				edges = append(edges, [2]int{from, to})
			}
		}
	}
	slices.SortFunc(edges, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	return labels, slices.Compact(edges)
}

// Mermaid writes a flowchart.
func Mermaid(g inspect.Graph) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	labels, edges := sorted(g)
	used := map[inspect.State]bool{}
	for i, label := range labels {
		state := g[label].State
		used[state] = true
		fmt.Fprintf(&b, "  n%d[\"%s<br>%s\"]:::%s\n", i, escapeMermaid(label), state, state)
	}
	for _, edge := range edges {
		fmt.Fprintf(&b, "  n%d --> n%d\n", edge[0], edge[1])
	}
	for _, state := range slices.Sorted(maps.Keys(used)) {
		fmt.Fprintf(&b, "  classDef %s fill:%s,color:#000000\n", state, fills[state])
	}
	return b.String()
}

// escapeMermaid lets through only what is known to be plain, since a label may have HTML, Markdown,
// icons, formulas and directives.
func escapeMermaid(text string) string {
	var b strings.Builder
	for _, r := range printable(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /.-=,", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

// Graphviz expands HTML entities even in a quoted string.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// DOT writes a digraph.
func DOT(g inspect.Graph) string {
	var b strings.Builder
	b.WriteString("digraph gates {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\"];\n")
	labels, edges := sorted(g)
	for i, label := range labels {
		state := g[label].State
		fmt.Fprintf(&b, "  n%d [label=\"%s\\n%s\", fillcolor=%q];\n", i, dotEscaper.Replace(printable(label)), state, fills[state])
	}
	for _, edge := range edges {
		fmt.Fprintf(&b, "  n%d -> n%d;\n", edge[0], edge[1])
	}
	b.WriteString("}\n")
	return b.String()
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
