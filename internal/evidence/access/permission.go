package access

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// reader is the service account, in a Gate's namespace, whose RBAC is the Gate's grants.
const reader = "gate-reader"

// permission is one question for the authorizer.
type permission struct {
	tenant                                 string
	verb, group, resource, namespace, name string
}

// Review is the question that the controller asks the API server.
func (p permission) Review() *authorizationv1.SubjectAccessReview {
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   serviceaccount.MakeUsername(p.tenant, reader),
		Groups: append(serviceaccount.MakeGroupNames(p.tenant), user.AllAuthenticated),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: p.verb, Group: p.group, Resource: p.resource, Namespace: p.namespace, Name: p.name,
		},
	}}
}

func (p permission) qualifiedResource() string {
	return strings.TrimSuffix(p.resource+"."+p.group, ".")
}

// roleName differs for each permission in a namespace, so that granting one never replaces another.
func (p permission) roleName(account string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{p.verb, p.qualifiedResource(), p.name}))
	return fmt.Sprintf("%s-%s-%x", account, p.tenant, sum[:8])
}

// HowToGrantWrite ends in the commands that let a namespace's updates write one object.
func HowToGrantWrite(tenant string, resource schema.GroupResource, namespace, name string) string {
	return permission{tenant, "get,patch", resource.Group, resource.Resource, namespace, name}.howToGrant(v1alpha1.WriterAccount)
}

// howToGrant depends on the spec alone, so it tells nothing of what exists.
func (p permission) howToGrant(account string) string {
	resource, name := p.qualifiedResource(), p.roleName(account)
	create, role := "kubectl create", "clusterrole"
	if p.namespace != "" {
		create, role = "kubectl create -n "+p.namespace, "role"
	}
	rule := "--verb=" + p.verb + " --resource=" + shellWord(resource)
	if p.name != "" {
		rule += " --resource-name=" + shellWord(p.name)
	}
	return fmt.Sprintf("service account %s/%s may not %s %s in %s; to grant it, run: %s %s %s %s && %s %sbinding %s --%s=%s --serviceaccount=%s:%s",
		p.tenant, account, strings.ReplaceAll(p.verb, ",", " and "), resource, cmp.Or(p.namespace, "the whole cluster"),
		create, role, name, rule,
		create, role, name, role, name, p.tenant, account)
}

var plainWord = regexp.MustCompile(`^[\w.:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
