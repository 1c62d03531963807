package manifest

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// clusterScoped lists the built-in kinds that have no namespace, by group. No library has this
// without a server to ask.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// ClusterScoped is false for a kind that is neither built in nor ours.
func ClusterScoped(kind schema.GroupKind) bool {
	if kind.Group == v1alpha1.Group {
		return !slices.Contains([]string{v1alpha1.GateKind, v1alpha1.GateApprovalKind, v1alpha1.GateRecordKind, v1alpha1.GateNotifierKind}, kind.Kind)
	}
	return slices.Contains(clusterScoped[kind.Group], kind.Kind)
}

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// Namespaced tells whether a kind's objects have a namespace.
type Namespaced map[schema.GroupKind]bool

// Scopes works that out with no cluster: from the built-in kinds, else from a CRD among the
// documents, else from whether any object of the kind names a namespace.
func Scopes(documents []Document) Namespaced {
	namespaced := Namespaced{}
	for _, d := range documents {
		if d.GetNamespace() != "" {
			namespaced[d.GroupVersionKind().GroupKind()] = true
		}
	}
	for _, d := range documents {
		if d.GroupVersionKind().GroupKind() == crdKind {
			spec := func(path ...string) string {
				text, _, _ := unstructured.NestedString(d.Object, slices.Insert(path, 0, "spec")...)
				return text
			}
			namespaced[schema.GroupKind{Group: spec("group"), Kind: spec("names", "kind")}] = spec("scope") != "Cluster"
		}
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		namespaced[kind.GroupKind()] = true
	}
	for group, kinds := range clusterScoped {
		for _, kind := range kinds {
			namespaced[schema.GroupKind{Group: group, Kind: kind}] = false
		}
	}
	for _, kind := range Kinds {
		own := schema.GroupKind{Group: v1alpha1.Group, Kind: kind}
		namespaced[own] = !ClusterScoped(own)
	}
	return namespaced
}

// Place gives each object the namespace and name that creating it would, and refuses duplicates.
func (n Namespaced) Place(documents []Document, namespace string) error {
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	origins := map[identity]string{}
	var errs []error
	for i, d := range documents {
		kind := d.GroupVersionKind().GroupKind()
		if !n[kind] {
			d.SetNamespace("")
		} else if d.GetNamespace() == "" {
			d.SetNamespace(namespace)
		}
		if d.GetName() == "" {
			d.SetName(fmt.Sprintf("%s%05d", d.GetGenerateName(), i))
		}
		id := identity{kind, d.GetNamespace(), d.GetName()}
		if first, ok := origins[id]; ok {
			errs = append(errs, d.Wrap(fmt.Errorf("is already given in %s", first)))
		} else {
			origins[id] = d.Origin
		}
	}
	return errors.Join(errs...)
}
