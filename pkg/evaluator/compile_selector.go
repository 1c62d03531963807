package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var errNotRendered = errors.New("spec.targets: a selector has templates, and the program has not been given its gate")

// templatedSelectors are the selectors that wait for the gate's name and namespace.
type templatedSelectors struct {
	// byTarget has them as they were written, and templates has each of their texts.
	byTarget  map[int]*v1alpha1.Selector
	templates map[string]*template.Template
	params    map[string]any
	at        *field.Path // of the targets
}

// selectorText is a text of a selector that may be a template.
type selectorText struct {
	written string
	at      *field.Path
	// faults says why a rendering is not legal, if it is not.
	faults func(string) []string
}

// compileSelector leaves a template's own text in the place of a name or a namespace, for For to replace.
func (c *compilation) compileSelector(target int, s *v1alpha1.Selector, at *field.Path) (Read, error) {
	standIn, err := replaceTemplates(s, at, func(text selectorText) (string, error) {
		compiled, err := c.compiler(selectorScope{gateScope{c}}).Text(text.written, text.at)
		if err != nil {
			return "", err
		}
		if c.templated == nil {
			c.templated = &templatedSelectors{map[int]*v1alpha1.Selector{}, map[string]*template.Template{}, c.decodedParams(), c.root.Child("targets")}
		}
		c.templated.byTarget[target], c.templated.templates[text.written] = s, compiled.Template
		return "template", nil
	})
	if err != nil {
		return Read{}, err
	}
	read, err := readOf(standIn, at)
	read.Namespace = s.Namespace
	if s.Name != nil {
		read.Name = *s.Name
	}
	return read, err
}

// For returns the program for one gate, with the templates in its selectors rendered. A program that has any
// must go through it before it is used. A rendering that is not legal makes the result invalid.
func (p *Program) For(gate types.NamespacedName) *Program {
	if len(p.approvals) > 0 && gate.Namespace == "" {
		return p.invalid(errors.New(p.approvals[0].path + ".approval: a ClusterGate cannot be approved: have it select a Gate that is"))
	}
	if p.templated == nil {
		return p
	}
	metadata, spec := map[string]any{"name": gate.Name}, map[string]any{"params": p.templated.params}
	if gate.Namespace != "" {
		metadata["namespace"] = gate.Namespace
	}
	if p.revision != "" {
		spec["revision"] = p.revision
	}
	data := map[string]any{"metadata": metadata, "spec": spec, "gate": map[string]any{"metadata": metadata, "spec": spec}}

	own, budget := *p, &value.Budget{Limit: maxRulesCost}
	own.extras, own.reads = new(*p.extras), slices.Clone(p.reads)
	own.templated = nil
	for _, target := range slices.Sorted(maps.Keys(p.templated.byTarget)) {
		read, err := p.templated.render(target, data, budget)
		if err != nil {
			return p.invalidBut(p.approvals, err)
		}
		own.reads[target].Name, own.reads[target].Selector = read.Name, read.Selector
		for i := range own.reads { // a census is in its target's namespace
			if p.reads[i].Namespace == p.reads[target].Namespace {
				own.reads[i].Namespace = read.Namespace
			}
		}
	}
	return &own
}

func (t *templatedSelectors) render(target int, data map[string]any, budget *value.Budget) (Read, error) {
	at := t.at.Index(target).Child("selector")
	rendered, err := replaceTemplates(t.byTarget[target], at, func(text selectorText) (string, error) {
		out, err := t.templates[text.written].Render(data, budget)
		switch faults := text.faults(out.Text); {
		case err != nil:
			return "", invalid(text.at, "%v", err)
		case out.Text == "":
			return "", invalid(text.at, "its template gives nothing")
		case len(faults) > 0:
			return "", invalid(text.at, "its template gives %s: %s", value.Quote(out.Text), faults[0])
		}
		return out.Text, nil
	})
	if err != nil {
		return Read{}, err
	}
	return readOf(rendered, at)
}

// replaceTemplates returns a copy of a selector with something else for each template.
func replaceTemplates(written *v1alpha1.Selector, at *field.Path, with func(selectorText) (string, error)) (_ *v1alpha1.Selector, failure error) {
	replace := func(text string, at *field.Path, faults func(string) []string) string {
		if !strings.Contains(text, "{{") {
			return text
		}
		replacement, err := with(selectorText{text, at, faults})
		failure = cmp.Or(failure, err)
		return replacement
	}
	s := written.DeepCopy()
	s.Namespace = replace(s.Namespace, at.Child("namespace"), validation.IsDNS1123Label)
	if s.Name != nil && strings.HasPrefix(s.APIVersion, "rbac.authorization.k8s.io/") {
		*s.Name = replace(*s.Name, at.Child("name"), content.IsPathSegmentName) // such as system:node
	} else if s.Name != nil {
		*s.Name = replace(*s.Name, at.Child("name"), validation.IsDNS1123Subdomain)
	}
	if l := s.LabelSelector; l != nil {
		at := at.Child("labelSelector")
		for _, key := range slices.Sorted(maps.Keys(l.MatchLabels)) {
			l.MatchLabels[key] = replace(l.MatchLabels[key], at.Child("matchLabels").Key(value.Clip(key, 64)), validation.IsValidLabelValue)
		}
		for i, requirement := range slices.Concat(l.MatchExpressions, l.MatchExpression) {
			for j, text := range requirement.Values {
				requirement.Values[j] = replace(text, at.Child("matchExpressions").Index(i).Child("values").Index(j), validation.IsValidLabelValue)
			}
		}
	}
	return s, failure
}

// selectorScope has only what cannot change without an edit of the spec.
type selectorScope struct{ gateScope }

func (s selectorScope) Use(ref template.Ref) (bool, error) {
	path := ref.Path
	if path.Under("gate") {
		path = path[1:]
	}
	s.readsRevision = s.readsRevision || path.Under("spec", "revision")
	if path.Under("metadata", "name") || path.Under("metadata", "namespace") || path.Under("spec", "params") || path.Under("spec", "revision") {
		return false, nil
	}
	return false, fmt.Errorf("reads .%s, but a selector sees only .gate.metadata.name, .gate.metadata.namespace, .gate.spec.params and .gate.spec.revision", value.Clip(ref.Path.String(), 200))
}

func readOf(s *v1alpha1.Selector, at *field.Path) (Read, error) {
	gv, err := schema.ParseGroupVersion(s.APIVersion)
	if err != nil || len(validation.IsDNS1123Label(gv.Version)) > 0 || gv.Group != "" && len(validation.IsDNS1123Subdomain(gv.Group)) > 0 {
		return Read{}, invalid(at.Child("apiVersion"), "must be a version or group/version, such as v1 or apps/v1")
	}
	if len(validation.IsDNS1035Label(strings.ToLower(s.Kind))) > 0 {
		return Read{}, invalid(at.Child("kind"), "must be a kind, such as Deployment")
	}
	if s.Namespace != "" && len(validation.IsDNS1123Label(s.Namespace)) > 0 {
		return Read{}, invalid(at.Child("namespace"), "is not the name of a namespace")
	}
	read := Read{Kind: gv.WithKind(s.Kind), Namespace: s.Namespace}
	if l := s.LabelSelector; l != nil {
		selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{
			MatchLabels: l.MatchLabels, MatchExpressions: slices.Concat(l.MatchExpressions, l.MatchExpression),
		})
		if err != nil {
			return Read{}, invalid(at.Child("labelSelector"), "%v", err)
		}
		if !selector.Empty() {
			read.Selector = selector
		}
	}
	if s.Name != nil {
		read.Name = *s.Name
		if read.Name == "" {
			return Read{}, invalid(at.Child("name"), "must not be empty; leave it out to select every object")
		}
		if read.Selector != nil {
			return Read{}, invalid(at, "name and labelSelector exclude each other")
		}
	}
	return read, nil
}
