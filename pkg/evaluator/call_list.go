package evaluator

import "gate.sh/controller/pkg/apis/gate/v1alpha1"

// CallNames lists the calls of the rules, be they the gate's own or those of its class.
func (p *Program) CallNames() (names []string) {
	for i := range p.calls {
		names = append(names, p.calls[i].fixed.Name)
	}
	return names
}

// TokenSecrets lists the Secrets that those calls name in tokenFrom.
func (p *Program) TokenSecrets() (refs []v1alpha1.SecretKeyRef) {
	for i := range p.calls {
		if ref := p.calls[i].fixed.TokenFrom; ref != nil {
			refs = append(refs, *ref)
		}
	}
	return refs
}
