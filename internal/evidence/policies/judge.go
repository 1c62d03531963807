package policies

import (
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
)

// Purpose is the value of the label gate.sh/policy, on a policy and on its binding. Their names vary with the install.
type Purpose string

// The purposes.
const (
	Approvals Purpose = "approvals"
	Locks     Purpose = "locks"
	Records   Purpose = "records"

	guards        Purpose = "guards"
	clusterGuards Purpose = "cluster-guards"
	strictGuards  Purpose = "strict-guards"
	strictImages  Purpose = "strict-images"
)

const label = "gate.sh/policy"

// Selector matches the policies and the bindings for a purpose.
func (p Purpose) Selector() labels.Selector {
	return labels.SelectorFromSet(labels.Set{label: string(p)})
}

var version = schema.GroupVersion{Group: "admissionregistration.k8s.io", Version: "v1"}

// Resources are the policies, and then the bindings.
var Resources = [2]informers.Resource{
	{Kind: version.WithKind("ValidatingAdmissionPolicy"), Plural: "validatingadmissionpolicies"},
	{Kind: version.WithKind("ValidatingAdmissionPolicyBinding"), Plural: "validatingadmissionpolicybindings"},
}

// Judge takes the objects that the Selector matches. Of several installs, the oldest that is in force counts.
func (p Purpose) Judge(policies, bindings []*object.Object) evaluator.Policy {
	best := evaluator.Policy{Missing: "no ValidatingAdmissionPolicy with a binding has the label " + label + "=" + string(p) + "; an administrator can apply manifests/policies"}
	for _, binding := range slices.SortedFunc(slices.Values(bindings), object.Compare) {
		bound := gjson.Parse(binding.JSON())
		at := slices.IndexFunc(policies, func(o *object.Object) bool { return o.Name() == bound.Get("spec.policyName").Str })
		if at < 0 {
			continue
		}
		since := bound.Get("metadata.creationTimestamp").Time()
		policies[at].Peek(func(json string) { since = times.Latest(since, gjson.Get(json, "metadata.creationTimestamp").Time()) })
		switch fault := faultOf(bound); {
		case fault != "" && best.Missing != "":
			best.Missing = "the ValidatingAdmissionPolicyBinding " + binding.Name() + " " + fault + "; an administrator can delete it, and apply it as it is shipped"
		case fault == "" && (best.Missing != "" || since.Before(best.Since)):
			best = evaluator.Policy{Since: since}
		}
	}
	return best
}

// faultOf says why a binding may have let a request through since it was created, or is "".
func faultOf(binding gjson.Result) string {
	switch {
	case !slices.ContainsFunc(binding.Get("spec.validationActions").Array(), func(action gjson.Result) bool { return action.Str == "Deny" }):
		return "does not deny"
	case binding.Get("spec.matchResources").Exists():
		return "is narrowed by matchResources"
	case binding.Get("metadata.generation").Int() > 1:
		return "has been edited, so that nobody can tell since when it denies"
	}
	return ""
}
