package access

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/cache"
)

const (
	byTenant = "tenant"
	everyone = "*"
)

// Tenants can write Roles and bind them, so what is kept and looked at of those is bounded. A grant that
// rests on the remainder is reviewed on the timer.
const (
	maxRoleBytes = 8 << 10
	maxSubjects  = 64
	maxBindings  = 64
	// stringBytes is what a string of a rule takes besides its text.
	stringBytes = 32
)

// rbac is the cluster's roles and bindings, as slim has left them. It allows nothing by itself: it tells when
// the API server's last answer may have changed.
type rbac struct {
	roles, clusterRoles, bindings, clusterBindings cache.Indexer
}

func (r rbac) allows(p permission) bool {
	return r.bound(r.clusterBindings, "", p) || p.namespace != "" && r.bound(r.bindings, p.namespace, p)
}

func (r rbac) bound(bindings cache.Indexer, namespace string, p permission) bool {
	for _, tenant := range []string{p.tenant, everyone} {
		found, _ := bindings.ByIndex(byTenant, namespace+"/"+tenant) // the index exists
		if namespace != "" {
			found = found[:min(len(found), maxBindings)]
		}
		for _, binding := range found {
			ref := binding.(*rbacv1.RoleBinding).RoleRef
			roles, key := r.clusterRoles, ref.Name
			if ref.Kind == "Role" {
				roles, key = r.roles, namespace+"/"+ref.Name
			}
			if role, exists, _ := roles.GetByKey(key); exists && slices.ContainsFunc(role.(*rbacv1.Role).Rules, p.coveredBy) {
				return true
			}
		}
	}
	return false
}

func (p permission) coveredBy(rule rbacv1.PolicyRule) bool {
	return covers(rule.Verbs, p.verb) && covers(rule.APIGroups, p.group) && covers(rule.Resources, p.resource) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, p.name))
}

func covers(list []string, wanted string) bool {
	return slices.Contains(list, wanted) || slices.Contains(list, "*")
}

// tenantOf says whose reader a subject is, if anyone's.
func tenantOf(s rbacv1.Subject, bindingNamespace string) string {
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		if s.Name == reader && s.Namespace != everyone {
			return cmp.Or(s.Namespace, bindingNamespace)
		}
	case rbacv1.UserKind:
		if namespace, name, _ := serviceaccount.SplitUsername(s.Name); name == reader {
			return namespace
		}
	case rbacv1.GroupKind:
		if s.Name == user.AllAuthenticated || s.Name == serviceaccount.AllServiceAccountsGroup {
			return everyone
		}
		if namespace, ok := strings.CutPrefix(s.Name, serviceaccount.ServiceAccountGroupPrefix); ok && namespace != everyone {
			return namespace
		}
	}
	return ""
}

func tenantsOf(o any) (keys []string, _ error) {
	if binding, ok := o.(*rbacv1.RoleBinding); ok {
		for _, s := range binding.Subjects {
			keys = append(keys, binding.Namespace+"/"+tenantOf(s, binding.Namespace))
		}
	}
	return keys, nil
}

// slim keeps what can bear on a grant. A ClusterRole becomes a Role with no namespace, and likewise its binding.
func slim(o any) (any, error) {
	name := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: m.ResourceVersion}
	}
	switch o := o.(type) {
	case *rbacv1.ClusterRole:
		return slim(&rbacv1.Role{ObjectMeta: o.ObjectMeta, Rules: o.Rules})
	case *rbacv1.ClusterRoleBinding:
		return slim(&rbacv1.RoleBinding{ObjectMeta: o.ObjectMeta, RoleRef: o.RoleRef, Subjects: o.Subjects})
	case *rbacv1.Role:
		kept, bytes := &rbacv1.Role{ObjectMeta: name(o.ObjectMeta)}, 0
		for _, rule := range o.Rules {
			if size := sizeOf(rule); (covers(rule.Verbs, "get") || covers(rule.Verbs, "list")) && (o.Namespace == "" || bytes+size <= maxRoleBytes) {
				kept.Rules, bytes = append(kept.Rules, rule), bytes+size
			}
		}
		return kept, nil
	case *rbacv1.RoleBinding:
		kept := &rbacv1.RoleBinding{ObjectMeta: name(o.ObjectMeta), RoleRef: o.RoleRef}
		if len(o.RoleRef.Name) > validation.DNS1123SubdomainMaxLength {
			return &rbacv1.RoleBinding{ObjectMeta: kept.ObjectMeta}, nil
		}
		for _, s := range o.Subjects {
			isShort := len(s.Name)+len(s.Namespace) <= validation.DNS1123SubdomainMaxLength
			if isShort && tenantOf(s, o.Namespace) != "" && (o.Namespace == "" || len(kept.Subjects) < maxSubjects) {
				kept.Subjects = append(kept.Subjects, s)
			}
		}
		return kept, nil
	}
	return o, nil
}

func sizeOf(rule rbacv1.PolicyRule) (bytes int) {
	for _, list := range [][]string{rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs} {
		for _, text := range list {
			bytes += stringBytes + len(text)
		}
	}
	return bytes
}
