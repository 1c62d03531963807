package access

import (
	"cmp"
	"fmt"
	"strconv"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Need is one grant, as the Gates of one namespace need it. It is comparable.
type Need struct{ permission }

// Tenant is the namespace of those Gates.
func (n Need) Tenant() string { return n.tenant }

// Namespace is where they read, or "" for the whole cluster.
func (n Need) Namespace() string { return n.namespace }

// AnyName is the grant that the controller asks about first.
func (n Need) AnyName() Need {
	n.name = ""
	return n
}

func (n Need) String() string {
	what := n.qualifiedResource()
	if n.name != "" {
		what += " " + strconv.Quote(n.name)
	}
	return fmt.Sprintf("%s %s in %s", n.verb, what, cmp.Or(n.namespace, "the whole cluster"))
}

// Manifests returns a role with just this grant, and its binding.
func (n Need) Manifests(labels map[string]string) (*rbacv1.Role, *rbacv1.RoleBinding) {
	kind := "Role"
	if n.namespace == "" {
		kind = "ClusterRole" // which has the same fields, as has its binding
	}
	metadata := metav1.ObjectMeta{Namespace: n.namespace, Name: n.roleName(reader), Labels: labels}
	rule := rbacv1.PolicyRule{Verbs: []string{n.verb}, APIGroups: []string{n.group}, Resources: []string{n.resource}}
	if n.name != "" {
		rule.ResourceNames = []string{n.name}
	}
	version := rbacv1.SchemeGroupVersion.String()
	role := &rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind}, ObjectMeta: metadata, Rules: []rbacv1.PolicyRule{rule}}
	return role, &rbacv1.RoleBinding{
		TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind + "Binding"}, ObjectMeta: metadata,
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: metadata.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: n.tenant, Name: reader}},
	}
}
