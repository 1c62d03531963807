package manifest

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/rules/value"
)

// CheckNames refuses the objects, gates aside, whose name or namespace an API server would refuse.
// The documents have been placed.
func CheckNames(documents []Document) error {
	custom := map[string]bool{}
	for _, d := range documents {
		if d.GroupVersionKind().GroupKind() == crdKind {
			group, _, _ := unstructured.NestedString(d.Object, "spec", "group")
			custom[group] = true
		}
	}
	var errs []error
	for _, d := range documents {
		if d.IsGate() {
			continue
		}
		check := func(field, name string, faults []string) {
			if len(faults) > 0 {
				errs = append(errs, d.Wrap(fmt.Errorf("metadata.%s: %s is invalid: %s", field, value.Quote(name), strings.Join(faults, "; "))))
			}
		}
		check("name", d.GetName(), nameFaults(d, custom))
		if namespace := d.GetNamespace(); namespace != "" {
			check("namespace", namespace, validation.ValidateNamespaceName(namespace, false))
		}
	}
	return errors.Join(errs...)
}

// nameFaults falls back on the one rule that every kind has, so as never to refuse a good name.
func nameFaults(d Document, customGroups map[string]bool) []string {
	kind := d.GroupVersionKind().GroupKind()
	switch kind.String() {
	case "Namespace", "Service":
		return validation.NameIsDNSLabel(d.GetName(), false)
	case "Event", "IPAddress.networking.k8s.io":
		return rest.IsValidPathSegmentName(d.GetName())
	}
	if group := kind.Group; customGroups[group] || group == "" || group == "apps" || group == "batch" || group == "autoscaling" || group == "networking.k8s.io" {
		return validation.NameIsDNSSubdomain(d.GetName(), false)
	}
	return rest.IsValidPathSegmentName(d.GetName())
}
