package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Document is one object of the input.
type Document struct {
	*unstructured.Unstructured
	// Origin is where it stands, such as "gates.yaml, document 2, items[0]".
	Origin string
}

// IsGate reports whether the object is a Gate or a ClusterGate.
func (d Document) IsGate() bool { return v1alpha1.IsGate(d.GroupVersionKind().GroupKind()) }

// Kinds are all those of the gate.sh API.
var Kinds = []string{
	v1alpha1.GateKind, v1alpha1.ClusterGateKind, v1alpha1.GateClassKind, v1alpha1.GateApprovalKind, v1alpha1.GateRecordKind,
	v1alpha1.GateNotifierKind, v1alpha1.ClusterGateNotifierKind, v1alpha1.PrometheusSourceKind, v1alpha1.RemoteClusterKind,
}

// Is reports whether the object is of one of those.
func (d Document) Is(kind string) bool {
	return d.GroupVersionKind() == v1alpha1.GroupVersion.WithKind(kind)
}

// Title is the kind and the name, such as "Gate shop/release".
func (d Document) Title() string {
	return d.GetKind() + " " + strings.TrimPrefix(d.GetNamespace()+"/"+d.GetName(), "/")
}

// Wrap says which object an error is about.
func (d Document) Wrap(err error) error {
	return fmt.Errorf("%s (%s): %w", d.Origin, strings.TrimSpace(d.Title()), err)
}

// Parse reads the objects in one file's content.
func Parse(file string, data []byte) ([]Document, error) {
	var p parser
	stream, err := decode(data)
	for i, d := range stream {
		origin, first := fmt.Sprintf("%s, document %d", file, i+1), len(p.documents)
		if d.content != nil {
			p.add(origin, d.content, schema.GroupVersionKind{})
		}
		// In our kinds, a repeated key drops a rule without a word. Other objects are not ours to judge.
		for _, document := range p.documents[first:] {
			if d.repeated != nil && slices.ContainsFunc(Kinds, document.Is) {
				p.fail(origin, "%w", d.repeated)
				break
			}
		}
	}
	if err != nil {
		p.fail(fmt.Sprintf("%s, document %d", file, len(stream)+1), "%w", err)
	}
	return p.documents, errors.Join(p.errs...)
}

type parser struct {
	documents []Document
	errs      []error
}

func (p *parser) fail(origin, format string, args ...any) {
	p.errs = append(p.errs, fmt.Errorf("%s: %w", origin, fmt.Errorf(format, args...)))
}

// add takes an object or a list. The items of a typed list, such as a PodList, imply their kind.
func (p *parser) add(origin string, content any, implied schema.GroupVersionKind) {
	switch content := content.(type) {
	case []any:
		for i, item := range content {
			p.add(fmt.Sprintf("%s, items[%d]", origin, i), item, implied)
		}
	case map[string]any:
		u := &unstructured.Unstructured{Object: content}
		if u.GetKind() == "" && u.GetAPIVersion() == "" && implied.Kind != "" {
			u.SetGroupVersionKind(implied)
		}
		items, hasItems := content["items"]
		if kind, isList := strings.CutSuffix(u.GetKind(), "List"); !hasItems || !isList && kind != "" {
			p.addObject(Document{u, origin})
		} else if items != nil {
			p.add(origin, items, u.GroupVersionKind().GroupVersion().WithKind(kind))
		}
	default:
		p.fail(origin, "expected an object with apiVersion and kind, found a %s", value.Type(content))
	}
}

func (p *parser) addObject(d Document) {
	version, versionErr := schema.ParseGroupVersion(d.GetAPIVersion())
	_, _, _, metaErr := objectmeta.GetObjectMetaWithOptions(d.Object, objectmeta.ObjectMetaOptions{})
	isGateKind := d.GetKind() == v1alpha1.GateKind || d.GetKind() == v1alpha1.ClusterGateKind
	switch {
	case versionErr != nil || version.Version == "":
		p.fail(d.Origin, "apiVersion: must be a version or group/version, such as v1 or apps/v1")
	case d.GetKind() == "":
		p.fail(d.Origin, "kind: must be given")
	// A mistyped gate must not pass for some other object, and go unchecked.
	case (version.Group == v1alpha1.Group || version.Group == "" && isGateKind) && version != v1alpha1.GroupVersion:
		p.fail(d.Origin, "apiVersion: %s is not served; use %s", value.Quote(d.GetAPIVersion()), v1alpha1.GroupVersion)
	case version.Group == v1alpha1.Group && !slices.Contains(Kinds, d.GetKind()):
		p.fail(d.Origin, "kind: %s is not one of %s", value.Quote(d.GetKind()), strings.Join(Kinds, ", "))
	case metaErr != nil:
		p.fail(d.Origin, "metadata: %w", metaErr)
	case d.GetName() == "" && d.GetGenerateName() == "":
		p.fail(d.Origin, "metadata.name: must be given")
	default:
		p.documents = append(p.documents, d)
	}
}
