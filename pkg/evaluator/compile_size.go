package evaluator

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/celrule"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// What the parts of a spec take besides their rules: in the program, in the sources, and in the longest status.
const (
	gateBytes     = 4 << 10
	namedBytes    = 2 << 10
	selectorBytes = 8 << 10
	labelBytes    = 256
	checkBytes    = 256
	pointerBytes  = 20 // for each byte of a jsonPointer
	callBytes     = 8 << 10
	outputBytes   = 2 * maxOutputSize
	queryBytes    = 4 << 10
	approvalBytes = 4 << 10
	passedBytes   = 64 // for each of 50 passed revisions, besides its text
)

// Size is about how many bytes a gate with this program can take, but for its own JSON and its evidence. Most
// are taken only once it is evaluated.
func (p *Program) Size() int { return p.size }

func (c *compilation) size() int {
	bytes := gateBytes + (len(c.outputs)+len(c.updates))*outputBytes + len(c.queries)*queryBytes + len(c.approvals)*approvalBytes + c.revisionBytes()
	if c.ofClass == nil {
		bytes += c.budget.Bytes // a class has one copy for all its gates
	}
	for _, call := range c.calls {
		bytes += callBytes + len(call.fixed.CABundle)
	}
	for _, read := range c.reads {
		if read.Name != "" {
			bytes += namedBytes + len(read.Name)
			continue
		}
		bytes += selectorBytes
		if read.Selector != nil {
			requirements, _ := read.Selector.Requirements()
			bytes += len(requirements)*labelBytes + 8*len(read.Selector.String())
		}
	}
	return bytes
}

func (p *Program) revisionBytes() int {
	if p.revision == "" {
		return 0
	}
	return 50 * (passedBytes + len(p.revision))
}

// checkCELCost refuses a spec whose CEL alone would run past the budget, before any of it is compiled.
func (c *compilation) checkCELCost(at *field.Path) error {
	budget := value.Budget{Limit: maxCompileCost}
	for i, target := range c.spec.Targets {
		for j, v := range target.Validators {
			if err := budget.Spend(celrule.CompileCost(v.CEL)); err != nil {
				return invalid(at.Index(i).Child("validators").Index(j).Child("cel"), "%v", err)
			}
		}
	}
	return nil
}

// Refuse returns the program for a spec that there is no room for. Its verdict is Unknown, with the reason
// OverBudget and this message. Of the spec it reads only the revision and the override. The namespace is empty
// unless it is the namespace's budget that is used up.
func Refuse(specJSON []byte, message, namespace string) *Program {
	own, _ := readHeader(specJSON) // what is invalid is none
	own.hash = hash("refused")
	p := own.invalid(errors.New(message))
	p.reason = v1alpha1.BlockerOverBudget
	if namespace != "" {
		p.culprit = &v1alpha1.ObjectRef{APIVersion: "v1", Kind: "Namespace", Name: namespace}
	}
	return p
}
