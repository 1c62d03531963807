package inspect

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// DescribeOverride says who has set it, for how long, and why.
func DescribeOverride(o v1alpha1.Override) string {
	text, until := string(o.State), "it is resumed"
	if o.Revision != "" && o.State == v1alpha1.Opened {
		text += " for revision " + string(o.Revision)
	}
	if o.By != nil {
		text += " by " + o.By.Username
	}
	if o.Until != nil {
		until = o.Until.UTC().Format(time.RFC3339)
	}
	return strings.TrimSuffix(text+" until "+until+": "+o.Reason, ": ")
}

// DescribeOverrides is about those of a gate that have not ended, and is "" if there are none.
func DescribeOverrides(g *v1alpha1.Gate, now time.Time) string {
	var parts []string
	if o := g.Spec.Override; o != nil && Lasts(o.Until, now) {
		parts = append(parts, DescribeOverride(*o))
	}
	if o := g.Spec.Override; o != nil && o.Then != nil && Lasts(o.Then.Until, now) {
		parts = append(parts, DescribeOverride(AsOverride(*o.Then)))
	}
	return strings.Join(parts, ", and then ")
}

// DescribeGuard says which workloads it covers.
func DescribeGuard(g v1alpha1.Guard) string {
	kind, repository := cmp.Or(g.Kind, "workload"), string(g.Repository)
	for _, mirror := range g.Mirrors {
		repository += " or " + string(mirror)
	}
	if g.AnyDigest {
		repository += " (at any digest)"
	}
	text := "each " + kind
	switch {
	case g.Name != "":
		text = kind + " " + g.Name
	case len(g.MatchLabels) > 0:
		text += " labelled " + labels.Set(g.MatchLabels).String()
	case repository != "":
		return text + " that uses " + repository + ", which must run the gate's revision"
	}
	if repository != "" {
		text += ", which must run the gate's revision of " + repository
	}
	return text
}

// DescribeOtherGuard says which gate is in the way.
func DescribeOtherGuard(o OtherGuard) string {
	return o.Gate + " is not open, and guards " + DescribeGuard(o.Guard)
}

// DescribeException says what is left alone, and why.
func DescribeException(e v1alpha1.Exception) string {
	text := e.Workloads()
	if e.By != nil {
		text += " (" + e.By.Username + ")"
	}
	return strings.TrimSuffix(text+" until "+e.Until.UTC().Format(time.RFC3339)+": "+e.Reason, ": ")
}

// DescribeQuery gives its result and its last value.
func DescribeQuery(q v1alpha1.QueryStatus) string {
	text := q.Result
	if q.Problem != "" {
		text += " (" + q.Problem + ")"
	}
	if q.Value != "" {
		text += ", last measured " + q.Value
	}
	return text
}

// DescribeEvidence takes a record that has some.
func DescribeEvidence(r *v1alpha1.GateRecordSpec) (lines []string) {
	e := r.Evidence
	if e.Class != nil {
		lines = append(lines, fmt.Sprintf("Class %s, generation %d", e.Class.Name, e.Class.Generation))
	}
	for _, target := range DescribeTargets(e) {
		lines = append(lines, "Target "+target)
	}
	for _, query := range DescribeQueries(e) {
		lines = append(lines, "Query "+query)
	}
	if e.Soak != "" {
		lines = append(lines, "Soaked for "+e.Soak)
	}
	for _, approval := range ApprovalsOf(r) {
		lines = append(lines, strings.TrimSuffix("Approved by "+approval.By+": "+approval.Comment, ": "))
	}
	if lines == nil {
		return []string{"The gate had no class, target, query, soak or approval."}
	}
	return lines
}

// DescribeTargets gives a line for each.
func DescribeTargets(e *v1alpha1.Evidence) (lines []string) {
	for _, target := range e.Targets {
		lines = append(lines, strings.TrimSuffix(target.Name+" is "+target.Result+": "+target.Message, ": "))
	}
	return lines
}

// DescribeQueries gives a line for each.
func DescribeQueries(e *v1alpha1.Evidence) (lines []string) {
	for _, query := range e.Queries {
		lines = append(lines, strings.TrimSuffix(query.Path+" is "+query.Result+": "+strings.TrimSpace(query.Value+" "+query.Problem), ": "))
	}
	return lines
}
