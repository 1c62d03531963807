package access

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	"gate.sh/controller/internal/testing/fixture"
)

const (
	rbacAPI   = "rbac.authorization.k8s.io/v1"
	theReader = "{kind: ServiceAccount, namespace: shop, name: gate-reader}"
	getsPods  = `{apiGroups: [""], resources: [pods], verbs: [get]}`
)

func TestRBACIsReadAsTheAPIServerReadsIt(t *testing.T) {
	const all = `{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}`
	for _, c := range []struct {
		subject, rule, bindingIn, roleIn string
		want                             bool
	}{
		{theReader, getsPods, "bank", "bank", true},
		{theReader, all, "bank", "", true},
		{theReader, all, "", "", true},
		{theReader, all, "shop", "", false},
		{theReader, all, "bank", "shop", false},
		{theReader, `{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [a]}`, "bank", "bank", true},
		{theReader, `{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [b, "*"]}`, "bank", "bank", false},
		{theReader, `{apiGroups: [""], resources: [pods], verbs: [list, patch]}`, "bank", "bank", false},
		{theReader, `{apiGroups: [apps], resources: [pods], verbs: [get]}`, "bank", "bank", false},
		{theReader, `{apiGroups: [""], resources: [pods/status], verbs: [get]}`, "bank", "bank", false},
		{"{kind: ServiceAccount, name: gate-reader}", all, "bank", "bank", false},
		{"{kind: ServiceAccount, namespace: shop, name: default}", all, "bank", "bank", false},
		{`{kind: ServiceAccount, namespace: "*", name: gate-reader}`, all, "bank", "bank", false},
		{`{kind: User, name: "system:serviceaccount:shop:gate-reader"}`, all, "bank", "bank", true},
		{`{kind: User, name: "system:serviceaccounts"}`, all, "bank", "bank", false},
		{`{kind: Group, name: "system:serviceaccounts"}`, all, "bank", "bank", true},
		{`{kind: Group, name: "system:authenticated"}`, all, "", "", true},
		{`{kind: Group, name: "system:serviceaccounts:shop"}`, all, "bank", "bank", true},
		{`{kind: Group, name: "system:serviceaccounts:bank"}`, all, "bank", "bank", false},
		{`{kind: Group, name: "system:serviceaccounts:*"}`, all, "bank", "bank", false},
	} {
		store := func(o any, text string) cache.Indexer {
			s := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{byTenant: tenantsOf})
			if err := yaml.UnmarshalStrict([]byte(text), o); err != nil {
				t.Fatal(err)
			}
			o, _ = slim(o)
			if err := s.Add(o); err != nil {
				t.Fatal(err)
			}
			return s
		}
		roles := store(&rbacv1.Role{}, fmt.Sprintf("{metadata: {namespace: %q, name: r}, rules: [%s]}", c.roleIn, c.rule))
		bindings := store(&rbacv1.RoleBinding{}, fmt.Sprintf("{metadata: {namespace: %q, name: b}, roleRef: {kind: %s, name: r}, subjects: [%s]}",
			c.bindingIn, map[bool]string{true: "ClusterRole", false: "Role"}[c.roleIn == ""], c.subject))
		if got := (rbac{roles, roles, bindings, bindings}).allows(permission{tenant: "shop", verb: "get", resource: "pods", namespace: "bank", name: "a"}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

// withRBAC has a grant by RBAC, which the authorizer knows of too.
func withRBAC(t *testing.T, rule, granted string, script func(*testing.T, *reviewer, *Reservation)) {
	review(t, func(t *testing.T, r *reviewer) {
		for kind, namespaced := range map[string]bool{"Role": true, "RoleBinding": true, "ClusterRole": false, "ClusterRoleBinding": false} {
			r.Serve(rbacAPI, kind, namespaced)
		}
		r.putRole(rule)
		r.bind()
		r.granted.Store(granted, true)
		var pass Reservation
		fixture.Equal(t, "outcome", r.admit(&pass, "a"), "allowed")
		r.idle(5 * time.Second)
		script(t, r, &pass)
	})
}

func (r *reviewer) putRole(rule string) {
	r.Put(`{apiVersion: ` + rbacAPI + `, kind: Role, metadata: {namespace: bank, name: r}, rules: [` + rule + `]}`)
}

func (r *reviewer) bind() {
	r.Put(`{apiVersion: ` + rbacAPI + `, kind: RoleBinding, metadata: {namespace: bank, name: b}, roleRef: {kind: Role, name: r}, subjects: [` + theReader + `]}`)
}

// idle lets time pass, with watches that end when they are asked to. It returns the reviews meanwhile.
func (r *reviewer) idle(d time.Duration) int {
	before := len(r.Requests("create"))
	for ; d > time.Second; d -= time.Second {
		fixture.Pass(time.Second)
		r.EndDueWatches()
	}
	fixture.Pass(d)
	return len(r.Requests("create")) - before
}

func TestAYesThatRBACGivesIsNotAskedAgain(t *testing.T) {
	for granted, rule := range map[string]string{"get ": getsPods, "get a": `{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [a]}`} {
		withRBAC(t, rule, granted, func(t *testing.T, r *reviewer, pass *Reservation) {
			r.putRole(rule + `, {apiGroups: [""], resources: [services], verbs: [get]}`)
			fixture.Equal(t, "reviews in an hour", r.idle(time.Hour), 0)
			fixture.Equal(t, "outcome", r.admit(pass, "a"), "allowed")
		})
	}
}

func TestOtherAnswersAreAskedAgain(t *testing.T) {
	withRBAC(t, "", "get ", func(t *testing.T, r *reviewer, pass *Reservation) {
		if n := r.idle(10 * refresh); n < 10 || n > 11 {
			t.Errorf("%d reviews of another authorizer's yes", n)
		}
		r.granted.Clear()
		r.idle(refresh)
		fixture.Equal(t, "outcome", r.admit(pass, "a"), "denied")
		r.granted.Store("get a", true)
		r.idle(refresh)
		fixture.Equal(t, "outcome", r.admit(pass, "a"), "allowed")
	})
}

func TestAChangeToRBACAppliesOnceTheAuthorizerKnowsOfIt(t *testing.T) {
	for _, lag := range []time.Duration{0, 250 * time.Millisecond, time.Minute} {
		withRBAC(t, getsPods, "get ", func(t *testing.T, r *reviewer, pass *Reservation) {
			after := func(change, learn func(), want string) {
				if lag == 0 {
					learn()
				}
				change()
				r.idle(lag)
				learn()
				r.idle(min(lag, refresh))
				fixture.Equal(t, fmt.Sprint("outcome with a lag of ", lag), r.admit(pass, "a"), want)
			}
			grant := func() { r.granted.Store("get ", true) }
			after(func() { r.Delete("rolebindings", "bank", "b") }, r.granted.Clear, "denied")
			after(r.bind, grant, "allowed")
			after(func() { r.putRole("") }, r.granted.Clear, "denied")
		})
	}
}

func TestAYesIsAskedAgainWhileRBACIsOutOfSight(t *testing.T) {
	for name, c := range map[string]struct {
		fault  func(*reviewer)
		within time.Duration
	}{
		"forbidden": {func(r *reviewer) {
			r.Fail("watch rolebindings", http.StatusForbidden)
			r.Fail("list rolebindings", http.StatusForbidden)
		}, refresh},
		"silent": {func(r *reviewer) { r.Delay("watch rolebindings") }, 45*time.Second + refresh},
	} {
		withRBAC(t, getsPods, "get ", func(t *testing.T, r *reviewer, pass *Reservation) {
			c.fault(r)
			r.EndWatches("watch", 0)
			fixture.Pass(0)
			r.granted.Clear()
			r.idle(c.within)
			fixture.Equal(t, "outcome while "+name, r.admit(pass, "a"), "denied")
		})
	}
}

func TestChurningRBACBuysFewReviews(t *testing.T) {
	withRBAC(t, getsPods, "get ", func(t *testing.T, r *reviewer, _ *Reservation) {
		reviews := 0
		for range 100 {
			r.putRole("")
			reviews += r.idle(50 * time.Millisecond)
			r.putRole(getsPods)
			reviews += r.idle(50 * time.Millisecond)
		}
		if reviews > recheckBurst+1 {
			t.Errorf("%d reviews", reviews)
		}
	})
}

func TestLittleIsKeptOfWhatATenantCanWrite(t *testing.T) {
	small := rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods"}}
	large := small
	large.ResourceNames = slices.Repeat([]string{"a"}, 100_000)
	own := metav1.ObjectMeta{Namespace: "shop"}
	role, _ := slim(&rbacv1.Role{ObjectMeta: own, Rules: append([]rbacv1.PolicyRule{large}, slices.Repeat([]rbacv1.PolicyRule{small}, 10_000)...)})
	if rules := role.(*rbacv1.Role).Rules; len(rules) != maxRoleBytes/sizeOf(small) || rules[0].ResourceNames != nil {
		t.Errorf("%d rules are kept", len(rules))
	}
	binding, _ := slim(&rbacv1.RoleBinding{ObjectMeta: own, Subjects: slices.Repeat([]rbacv1.Subject{{Kind: "ServiceAccount", Name: reader}}, 10_000)})
	fixture.Equal(t, "subjects", len(binding.(*rbacv1.RoleBinding).Subjects), maxSubjects)
}
