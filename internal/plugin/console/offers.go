package console

import (
	"net/url"
	"slices"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// offers are the actions that the user can take on a gate. Lacks says why there are no more.
type offers struct {
	Links []offer
	Lacks []string
}

type offer struct{ Name, Label, Address, Gate string }

// offer may run for several gates at once.
func (v *visit) offer(g *inspect.Gate, among []*action) (o offers) {
	if cluster := g.Query().Cluster; cluster != "" {
		return offers{Lacks: []string{"To act on this gate, start a console for its cluster, with --context " + cluster + "."}}
	}
	for _, a := range among {
		if !a.suits(g) {
			continue
		}
		if lack := a.lack(v, g); lack == "" {
			address := gatePath(g.Query()) + "/" + a.name + "?" + seenValues(change.SeenOf(&g.Gate)).Encode()
			o.Links = append(o.Links, offer{a.name, a.label, address, g.Title()})
		} else if !slices.Contains(o.Lacks, lack) {
			o.Lacks = append(o.Lacks, lack)
		}
	}
	return o
}

// may makes no request while the cluster is lost.
func (v *visit) may(verb, resource, namespace, name string) bool {
	return v.Link != "Live" || v.user.mayIn(v.ctx, permission{verb, resource, namespace, name})
}

func lackToReject(v *visit, g *inspect.Gate) string {
	if err := inspect.CheckEligible(&g.Gate, v.me); err != nil && v.me.Username != "" {
		return "You cannot decide on this gate: " + err.Error() + "."
	} else if !v.may("create", v1alpha1.GateApprovalResource, g.Namespace, "") {
		return "You may not approve or reject in " + g.Namespace + ". An administrator can bind you to the role gate-approver there."
	} else if slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return slices.ContainsFunc(a.RejectedBy, inspect.IsPerson(v.me)) }) {
		return rejectedAlready
	}
	return ""
}

const rejectedAlready = "You have rejected this. Approving takes that back."

func lackToApprove(v *visit, g *inspect.Gate) string {
	switch lack := lackToReject(v, g); {
	case lack == rejectedAlready:
	case lack != "":
		return lack
	case inspect.HasApproved(&g.Gate, v.me):
		return "You have approved this."
	case inspect.IsOwnRequest(&g.Gate, v.me):
		return "You requested this revision, so it takes someone else's approval."
	}
	return ""
}

func lackToPromote(v *visit, g *inspect.Gate) string {
	resource := v1alpha1.ResourceFor(g.Namespace).Resource
	if !v.may("patch", resource, g.Namespace, g.Name) {
		return "You may not change this gate. That takes the verb patch on " + resource + ".gate.sh."
	}
	return ""
}

func lackToOverride(v *visit, g *inspect.Gate) string {
	lack, role := lackToPromote(v, g), map[bool]string{false: "gate-overrider", true: "gate-cluster-overrider"}[g.Namespace == ""]
	if lack == "" && isLocked(g) && !v.may("override", v1alpha1.ResourceFor(g.Namespace).Resource, g.Namespace, g.Name) {
		return "You may not open or close this gate, since it is locked. The role " + role + " gives that."
	}
	return lack
}

func seenValues(s change.Seen) url.Values {
	return url.Values{"uid": {s.UID}, "seen": {s.Revision}, "generation": {s.Generation}, "class": {s.Class}, "override": {s.Override}}
}

func seenIn(values url.Values) *change.Seen {
	return &change.Seen{UID: values.Get("uid"), Revision: values.Get("seen"), Generation: values.Get("generation"), Class: values.Get("class"), Override: values.Get("override")}
}
