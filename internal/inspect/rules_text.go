package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/rules/people"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// describeChecks gives what a target asks of its objects. A status has no result for each.
func describeChecks(t v1alpha1.Target) (rules []Rule) {
	add := func(applies bool, text, code string) {
		if applies {
			rules = append(rules, Rule{Text: text, Code: code})
		}
	}
	for _, v := range t.Validators {
		add(v.Ready != nil, "is ready", "")
		if p := v.Passed; p != nil {
			add(true, "has passed "+cmp.Or(p.Revision, "this revision"), fieldsOf(v1alpha1.Passed{ClassName: p.ClassName}))
		}
		if m := v.MatchCondition; m != nil {
			add(true, "has the condition", m.Type+"="+cmp.Or(string(m.Status), "True"))
		}
		add(v.JSONPointer != nil, "has", fieldsOf(v.JSONPointer))
		add(v.CEL != "", "meets", v.CEL)
		for _, c := range v.When {
			rules = append(rules, describeCondition(c))
		}
		if alternatives := describeConditions(v.Or, v.AnyOf); alternatives != nil {
			rules = append(rules, Rule{Text: "one of these", Rules: alternatives})
		}
		add(v.AtLeast != nil, "at least", fieldsOf(v.AtLeast))
		add(v.AtMost != nil, "at most", fieldsOf(v.AtMost))
	}
	if failWhen := describeConditions(t.FailWhen); failWhen != nil {
		rules = append(rules, Rule{Text: "fails if", Rules: failWhen})
	}
	return rules
}

func describeConditions(lists ...[]v1alpha1.Condition) (rules []Rule) {
	for _, list := range lists {
		for _, c := range list {
			rules = append(rules, describeCondition(c))
		}
	}
	return rules
}

func describeCondition(c v1alpha1.Condition) Rule {
	if a := c.Approval; a != nil {
		count := map[bool]string{true: fmt.Sprint(a.Count, " approvals"), false: "1 approval"}[a.Count > 1]
		return Rule{Text: fmt.Sprint(count, " from ", people.Eligible{Users: a.Users, Groups: a.Groups})}
	}
	subject, text := c.Field, ""
	if c.PromQL != nil {
		subject, text = c.PromQL.Query, "Query"
	}
	c.Field, c.PromQL = "", nil
	return Rule{Text: text, Code: strings.TrimSpace(subject + " " + fieldsOf(c))}
}

// fieldsOf writes those that are set much as a spec does, such as "max: 0.01".
func fieldsOf[T any](part T) string {
	text, _ := json.Marshal(part) // it was decoded from JSON
	var fields []string
	for name, value := range gjson.ParseBytes(text).ForEach {
		fields = append(fields, name.Str+": "+value.String())
	}
	return strings.Join(fields, ", ")
}
