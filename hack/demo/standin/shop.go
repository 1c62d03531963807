package standin

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"
	"time"
)

//go:embed shop.yaml.tmpl
var shopText string

// Its delimiters are not those of the gates' own templates.
var shopTemplate = template.Must(template.New("shop").Delims("[[", "]]").Funcs(template.FuncMap{"list": func(items ...string) []string { return items }}).Parse(shopText))

// Shop is a dozen services in three stages, with a gate in each state that the console shows. The group sre may do all that the console offers.
type Shop struct {
	// Kubectl runs as an administrator, and finds the plugin.
	Kubectl func(ctx context.Context, stdin string, args ...string) error
	err     error
}

// shopService has released First, and is then given Second.
type shopService struct {
	Name, Owner, First, Second string
	// Needs is a ConfigMap in dev, Soak is in staging, and When is a condition in production.
	Needs, Soak, When string
	LacksGrant        bool
}

const longName = "notifications-email-and-push-delivery"

func shopServices(now time.Time) []shopService {
	evening := fmt.Sprintf(`{time: {after: "%02d:00", before: "%02d:00"}}, {dayOfWeek: {notIn: [%s]}}`, (now.UTC().Hour()+4)%24, (now.UTC().Hour()+10)%24, now.UTC().AddDate(0, 0, 3).Weekday())
	return []shopService{
		{Name: "accounts", Owner: "#identity", First: "v3.11.0", Second: "v3.12.0"},
		{Name: "billing", Owner: "#finance", First: "v1.8.2", Second: "v1.9.0", When: evening},
		{Name: "cart", Owner: "#storefront", First: "v5.0.0", Second: "v5.1.0", Soak: "12s"},
		{Name: "catalog", Owner: "#storefront", First: "v2.30.1", Second: "v2.31.0", Soak: "20m"},
		{Name: "checkout", Owner: "#payments", First: "v4.6.0", Second: "v4.7.0", When: "{approval: {count: 2, groups: [sre]}}"},
		{Name: "inventory", Owner: "#logistics", First: "v1.14.2", Second: "v1.14.3"},
		{Name: longName, Owner: "#messaging", First: "2027.01.11-9f3c2ab", Second: "2027.01.12-c41d7e0", LacksGrant: true},
		{Name: "payments", Owner: "#payments", First: "v7.2.4", Second: "v7.3.0", When: "{approval: {groups: [sre]}}"},
		{Name: "recommendations", Owner: "#data", First: "v0.1.0", Needs: "feature-store"},
		{Name: "reviews", Owner: "#community", First: "v1.3.0", Second: "v1.4.0", Soak: "20m"},
		{Name: "search", Owner: "#discovery", First: "v9.0.0", Second: "v9.1.0", Soak: "20s"},
		{Name: "shipping", Owner: "#logistics", First: "v2.2.0", Second: "v2.3.0"},
	}
}

// SetUp needs the install. awaitPolicies returns once names count as verified.
func (s *Shop) SetUp(ctx context.Context, awaitPolicies func()) error {
	awaitPolicies()
	// The first versions meet nothing that takes time.
	services, quick := shopServices(time.Now()), shopServices(time.Now())
	for i := range quick {
		quick[i].Soak, quick[i].LacksGrant = "", false
		if !strings.Contains(quick[i].When, "approval") {
			quick[i].When = ""
		}
	}
	s.apply(ctx, quick)
	s.approve(ctx, "checkout", "v4.6.0", "sre-1", "sre-2")
	s.approve(ctx, "payments", "v7.2.4", "sre-2")
	var released []string
	for _, service := range services {
		if service.Needs == "" {
			released = append(released, service.Name)
		}
	}
	s.run(ctx, "gate wait -n production --timeout=2m "+strings.Join(released, " "))

	s.apply(ctx, services)
	for _, service := range services {
		if service.Second != "" {
			s.run(ctx, "gate promote -n dev --as ci "+service.Name+" "+service.Second)
		}
	}
	s.approve(ctx, "checkout", "v4.7.0", "sre-3")
	s.awaitRevision(ctx, "staging", "reviews", "v1.4.0")
	s.run(ctx, `patch configmap reviews-tests -n staging -p {"data":{"result":"failed"}}`)
	s.run(ctx, "gate wait shipping -n production --revision v2.3.0 --timeout=2m")
	s.run(ctx, "gate promote shipping v2.2.0 -n production --as sre-2 --as-group sre")
	s.run(ctx, "gate wait inventory -n production --revision v1.14.3 --timeout=2m")
	s.run(ctx, "gate open inventory -n production --revision v1.14.4 --for 4h --as sre-2 --as-group sre", "--reason=fixes the stock counts")
	s.run(ctx, "gate promote inventory v1.14.4 -n production --as sre-2 --as-group sre")
	return s.err
}

// Move releases a version of one of two services every 15 seconds, until ctx ends.
func (s *Shop) Move(ctx context.Context) {
	for i := 4; ctx.Err() == nil; i++ {
		select {
		case <-ctx.Done():
		case <-time.After(15 * time.Second):
			s.err = nil // someone may have deleted a gate
			s.run(ctx, fmt.Sprintf("gate promote -n dev --as ci %s.%d.0", []string{"cart v5", "search v9"}[i%2], i/2))
		}
	}
}

func (s *Shop) apply(ctx context.Context, services []shopService) {
	var manifests strings.Builder
	if s.err == nil {
		s.err = shopTemplate.Execute(&manifests, services)
	}
	if s.err == nil {
		s.err = s.Kubectl(ctx, manifests.String(), "apply", "--server-side", "--force-conflicts", "-f", "-")
	}
}

func (s *Shop) awaitRevision(ctx context.Context, namespace, name, revision string) {
	s.run(ctx, "wait --timeout=2m -n "+namespace+" gate/"+name+" --for=jsonpath={.status.revision}="+revision)
}

func (s *Shop) approve(ctx context.Context, name, revision string, approvers ...string) {
	s.awaitRevision(ctx, "production", name, revision)
	for _, approver := range approvers {
		s.run(ctx, "gate approve "+name+" -n production --revision "+revision+" --as-group sre --as "+approver, "--comment=the dashboards look good")
	}
}

// run does nothing after a command has gone wrong.
func (s *Shop) run(ctx context.Context, words string, more ...string) {
	if s.err == nil {
		s.err = s.Kubectl(ctx, "", append(strings.Fields(words), more...)...)
	}
}
