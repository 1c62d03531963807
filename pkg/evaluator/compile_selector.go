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
	// paths are those of the selectors, and revisionReaders the targets whose selectors read the revision.
	paths           map[int]*field.Path
	revisionReaders []int
}

// These two work on nil too.
func (t *templatedSelectors) lacks(target int) bool { return t == nil || t.byTarget[target] == nil }
func (t *templatedSelectors) readsRevision(target int) bool {
	return t != nil && slices.Contains(t.revisionReaders, target)
}

// noRevision stands in for the revision in the selectors of a gate that has yet to follow one. Its rules do not run.
const noRevision = "none"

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
			c.templated = &templatedSelectors{map[int]*v1alpha1.Selector{}, map[string]*template.Template{}, c.decodedParams(), map[int]*field.Path{}, nil}
		}
		c.templated.paths[target] = at
		if slices.ContainsFunc(compiled.Refs(), isOfRevision) {
			c.templated.revisionReaders = append(c.templated.revisionReaders, target)
		}
		c.templated.byTarget[target], c.templated.templates[text.written] = s, compiled.Template
		return "template", nil
	})
	if err != nil {
		return Read{}, err
	}
	read, err := readOf(standIn, at)
	read.Cluster, read.Namespace = s.Cluster, s.Namespace
	if s.Name != nil {
		read.Name = *s.Name
	}
	return read, err
}

func isOfRevision(ref template.Ref) bool {
	return ref.Path.Under("spec", "revision") || ref.Path.Under("gate", "spec", "revision")
}

// For returns the program for one gate, with the templates in its selectors rendered. A program that has any
// must go through it before it is used. A rendering that is not legal makes the result invalid.
func (p *Program) For(gate types.NamespacedName) *Program {
	if len(p.approvals) > 0 && gate.Namespace == "" {
		return p.invalid(errors.New(p.approvals[0].path + ".approval: a ClusterGate cannot be approved: have it select a Gate that is"))
	}
	if len(p.updates) > 0 && gate.Namespace == "" {
		return p.invalid(invalid(p.root.Child("updates"), "a ClusterGate cannot have any, since they are written with the rights of a namespace"))
	}
	if p.whenFailed && gate.Namespace == "" {
		return p.invalid(invalid(whenFailedPath(p.root), "names a Gate of the same namespace, so a ClusterGate cannot have it"))
	}
	if p.templated == nil {
		return p
	}
	metadata, spec := map[string]any{"name": gate.Name}, map[string]any{"params": p.templated.params}
	if gate.Namespace != "" {
		metadata["namespace"] = gate.Namespace
	}
	if p.revision != "" || p.follow != nil {
		spec["revision"] = cmp.Or(p.revision, noRevision)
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
		own.reads[target].Cluster, own.reads[target].Name, own.reads[target].Selector = read.Cluster, read.Name, read.Selector
		for i := range own.reads { // a census is in its target's namespace
			if p.reads[i].Namespace == p.reads[target].Namespace {
				own.reads[i].Namespace = read.Namespace
			}
		}
	}
	return &own
}

func (t *templatedSelectors) render(target int, data map[string]any, budget *value.Budget) (Read, error) {
	at := t.paths[target]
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
	s.Cluster = replace(s.Cluster, at.Child("cluster"), validation.IsDNS1123Subdomain)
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
	read := Read{Cluster: s.Cluster, Kind: gv.WithKind(s.Kind), Namespace: s.Namespace}
	switch {
	case s.Cluster == "":
	case len(validation.IsDNS1123Subdomain(s.Cluster)) > 0:
		return Read{}, invalid(at.Child("cluster"), "is not the name of a RemoteCluster")
	case gv != v1alpha1.GroupVersion || !v1alpha1.IsGate(read.Kind.GroupKind()):
		return Read{}, invalid(at.Child("cluster"), "goes only with the kinds Gate and ClusterGate of %s: have a gate in that cluster check the object", v1alpha1.GroupVersion)
	}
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
