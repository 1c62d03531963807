package evaluator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/people"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const (
	maxApprovals = 8
	// maxNames bounds each list of people in status.
	maxNames = 10
)

// Approvals is the evidence for a gate's approval conditions.
type Approvals struct {
	// Decisions returns those that name the gate's UID and a revision, in any order. If it is nil, nothing is known.
	Decisions func(revision string) []Decision
	// Contested are the revisions that someone has rejected at some time.
	Contested []string
	// Policy is the one that checks who decides.
	Policy  Policy
	Problem *Problem
}

// Decision is a GateApproval.
type Decision struct {
	v1alpha1.GateApprovalSpec
	Created time.Time
	// Recorded is nil unless the decision comes from a GateRecord. It is then when that was created.
	Recorded *time.Time
}

// approval is a compiled approval condition.
type approval struct {
	path string
	people.Eligible
	count int
	// lasts is zero for ever.
	lasts     time.Duration
	allowSelf bool
}

// HasApprovals reports whether an evaluation needs Input.Approvals.
func (p *Program) HasApprovals() bool { return len(p.approvals) > 0 }

func (c *compilation) addApproval(s *v1alpha1.Approval, path *field.Path) (int, error) {
	at := path.Child("approval")
	a := approval{path: path.String(), Eligible: people.Eligible{Users: s.Users, Groups: s.Groups}, count: int(max(s.Count, 1)), allowSelf: s.AllowSelf}
	var err error
	a.lasts, err = duration(s.ExpireAfter, 0, at.Child("expireAfter"))
	named := sets.New[string]()
	for i, name := range s.Users {
		err = cmp.Or(err, condition.CheckName(name, at.Child("users").Index(i)))
		named.Insert(people.Person(name))
	}
	for i, name := range s.Groups {
		err = cmp.Or(err, condition.CheckName(name, at.Child("groups").Index(i)))
	}
	switch {
	case err != nil:
		return 0, err
	case len(c.approvals) == maxApprovals:
		return 0, invalid(at, "a gate may have %d approval conditions", maxApprovals)
	case s.Count < 0 || s.Count > maxNames:
		return 0, invalid(at.Child("count"), "must be from 1 to %d", maxNames)
	case s.ExpireAfter != "" && a.lasts < minInterval:
		return 0, invalid(at.Child("expireAfter"), "must be at least 1s")
	case len(s.Groups) == 0 && len(named) > 0 && len(named) < a.count:
		return 0, invalid(at.Child("count"), "is %d, but users names only %d", a.count, len(named))
	}
	for _, name := range slices.Concat(s.Users, s.Groups) {
		c.budget.Bytes += 3 * len(name) // here, in status, and in the message
	}
	c.approvals = append(c.approvals, a)
	return len(c.approvals) - 1, nil
}

// invalidBut keeps the approval conditions of a program that a gate's own values make invalid: see WithRejecters.
func (own header) invalidBut(approvals []approval, err error) *Program {
	return &Program{header: own, rules: noRules, extras: &extras{err: err, approvals: approvals}}
}

func (e *evaluation) approved(id int) condition.Outcome { return e.approvalOutcomes[id] }

// addApprovalResult takes an outcome that has yet to say what was expected.
func (e *evaluation) addApprovalResult(a *approval, outcome condition.Outcome, status v1alpha1.ApprovalStatus) {
	outcome.Expected = fmt.Sprintf("%d approvals from %s", a.count, a.Eligible)
	if a.count == 1 {
		outcome.Expected = fmt.Sprintf("1 approval from %s", a.Eligible)
	}
	e.approvalOutcomes = append(e.approvalOutcomes, outcome)
	e.verdict.Status.Approvals = append(e.verdict.Status.Approvals, status)
}

// judgeApprovals runs before all else, since a rejection counts whichever list has the condition.
func (e *evaluation) judgeApprovals() {
	if len(e.approvals) == 0 {
		return
	}
	problem := e.approvalsProblem()
	if problem == nil && e.in.Approvals.Decisions == nil {
		problem = &Problem{Message: "no source has read the approvals"}
	}
	if problem != nil {
		e.verdict.Revisions.ApprovalsUnread = true
		e.recallApprovals(problem)
		return
	}
	decisions, rejections := e.decisions(e.revision), []Decision(nil)
	for i := range e.approvals {
		a := &e.approvals[i]
		e.countApprovals(a, decisions)
		own := e.rejections(a, decisions)
		e.verdict.Status.Approvals[i].RejectedBy, rejections = namesOf(own), append(rejections, own...)
	}
	if len(rejections) > 0 {
		e.reject(namesOf(rejections), rejections[0].Comment)
		e.noteRejections(rejections)
		e.verdict.Verified = !slices.ContainsFunc(rejections, func(d Decision) bool { return !e.isChecked(d) })
	}
	e.findRejectedPassed()
}

// decisions has the oldest first, and within one second the rejections last.
func (e *evaluation) decisions(revision string) []Decision {
	all := e.in.Approvals.Decisions(revision)
	if revision == e.revision {
		all = slices.Concat(all, e.in.Records.Decisions)
	}
	return slices.SortedFunc(slices.Values(all), func(a, b Decision) int {
		return cmp.Or(cmp.Compare(a.Created.Unix(), b.Created.Unix()), cmp.Compare(a.Decision, b.Decision),
			cmp.Compare(a.By.Username, b.By.Username), cmp.Compare(a.Comment, b.Comment))
	})
}

// countApprovals adds a condition's outcome, and its status.
func (e *evaluation) countApprovals(a *approval, decisions []Decision) {
	policy, status := e.in.Approvals.Policy, a.status()
	if policy.Missing != "" {
		e.addApprovalResult(a, condition.Outcome{Result: truth.Unknown, Reason: v1alpha1.BlockerError, Found: "but none can count: " + policy.Missing}, status)
		return
	}
	var counted []Decision
	var ignored []string
	// A person is done with at their newest approval that counts, or at a rejection, which voids all before it.
	done, whyNot, countedAs := map[string]bool{}, map[string]string{}, map[string]string{}
	for _, d := range slices.Backward(decisions) {
		name, person, why := d.By.Username, people.Person(d.By.Username), e.whyIgnored(a, d)
		if other := countedAs[person]; why == "" && other != "" {
			why = "may be from the same person as that of " + listNames([]string{other})
		}
		switch {
		case done[name]:
		case d.Decision != v1alpha1.Approved:
			done[name] = true
		case why == "":
			done[name], countedAs[person], counted = true, name, append(counted, d)
		case whyNot[name] == "":
			whyNot[name], ignored = why, append(ignored, name)
		}
	}
	slices.Reverse(counted)
	status.ApprovedBy = namesOf(counted)
	found := "found none"
	if len(counted) > 0 {
		found = fmt.Sprintf("found %d (%s)", len(counted), listNames(status.ApprovedBy))
	}
	if len(counted) > 0 && a.lasts > 0 {
		status.Expires = v1alpha1.NewTime(counted[0].Created.Add(a.lasts))
		e.expireBy(status.Expires.Time)
	}
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return slices.Contains(status.ApprovedBy, name) })
	for _, name := range ignored[:min(len(ignored), 3)] {
		found += ", and that of " + listNames([]string{name}) + " " + whyNot[name]
	}
	outcome := condition.Outcome{Result: truth.Of(len(counted) >= a.count), Reason: v1alpha1.BlockerApproval, Found: found}
	if outcome.Result == truth.True && a.lasts > 0 {
		outcome.Until = counted[len(counted)-a.count].Created.Add(a.lasts)
	}
	e.addApprovalResult(a, outcome, status)
}

// whyIgnored completes a sentence about an approval, or is "" if that counts. One from a record was for an earlier request.
func (e *evaluation) whyIgnored(a *approval, d Decision) string {
	switch {
	case !a.Has(d.By):
		return "is not from someone eligible"
	case !a.allowSelf && d.Recorded == nil && e.requester != "" && people.Person(d.By.Username) == people.Person(e.requester):
		return "does not count, since they requested this revision"
	case !e.isChecked(d) && d.Recorded != nil:
		return "was restored before the policy on records was in force"
	case !e.isChecked(d):
		return "was made before the policy was in force"
	case d.Subject != e.verdict.Status.ApprovalSubject:
		return "is for another spec"
	case a.lasts > 0 && !e.in.Now.Before(d.Created.Add(a.lasts)):
		return "has expired"
	}
	return ""
}

func (a *approval) status() v1alpha1.ApprovalStatus {
	return v1alpha1.ApprovalStatus{Path: a.path, Required: int32(a.count), Users: a.Users, Groups: a.Groups, AllowSelf: a.allowSelf}
}

// recallApprovals is for approvals that cannot be read. What was last known stands, but not past its expiry.
func (e *evaluation) recallApprovals(problem *Problem) {
	e.requireEvidence(problem)
	unknown := e.noteProblem(problem)
	before := &e.in.Previous
	var rejecters []string
	for i := range e.approvals {
		a := &e.approvals[i]
		status, outcome := a.status(), condition.Outcome{Result: resultOf(unknown), Reason: unknown.Reason, Found: "but " + unknown.Why}
		if at := slices.IndexFunc(before.Approvals, func(last v1alpha1.ApprovalStatus) bool { return last.Path == a.path }); at >= 0 && before.Revision == e.revision {
			last := before.Approvals[at]
			status.RejectedBy, rejecters = last.RejectedBy, append(rejecters, last.RejectedBy...)
			if unknown.Pending && before.SpecHash == e.hash && (last.Expires == nil || e.in.Now.Before(last.Expires.Time)) {
				status.ApprovedBy, status.Expires = last.ApprovedBy, last.Expires
				e.expireBy(last.Expires.Get())
			}
		}
		if e.open && len(status.ApprovedBy) < a.count {
			outcome.Result = truth.Unknown // or a condition that did not hold would keep the gate open
		}
		e.addApprovalResult(a, outcome, status)
	}
	if len(rejecters) > 0 {
		e.reject(distinct(rejecters), "")
	}
}

// nameApprovers credits a True result to those whose approvals have met a condition.
func (e *evaluation) nameApprovers() {
	v := &e.verdict
	for i, outcome := range e.approvalOutcomes {
		if v.Result == truth.True && outcome.Result == truth.True {
			v.By, v.Verified = distinct(slices.Concat(v.By, v.Status.Approvals[i].ApprovedBy)), true
		}
	}
}

func namesOf(decisions []Decision) []string {
	var names []string
	for _, d := range decisions {
		names = append(names, d.By.Username)
	}
	return distinct(names)
}

// distinct returns the first maxNames different ones.
func distinct(names []string) (first []string) {
	for _, name := range names {
		if len(first) < maxNames && !slices.Contains(first, name) {
			first = append(first, name)
		}
	}
	return first
}

func listNames(names []string) string { return value.Line(strings.Join(names, ", "), 512) }
