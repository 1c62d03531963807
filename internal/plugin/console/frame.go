package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// visit is one rendering of a page.
type visit struct {
	*frame
	*inspect.Snapshot
	ctx     context.Context
	request *http.Request
	scope   *inspect.Scope
	user    *user
	me      v1alpha1.Approver
	// isLoading means that something which the page needs is on its way.
	isLoading bool
}

// frame is what all pages have around their content.
type frame struct {
	Screen, Title     string
	Context, Username string
	// Namespace is what the page covers, or "" for all.
	Namespace string
	Filter    filter
	// Link is Live, Loading or Lost.
	Link string
	// HasGates is false if the notices are all that there is to show.
	HasGates bool
	Notices  []notice
	// Approvals counts the gates that wait for the user.
	Approvals int
}

// notice stands above a page. Kind is error or info.
type notice struct {
	Kind, Heading, Text, Detail string
	Since                       time.Time
}

func (c *Console) newVisit(r *http.Request, screen string, s *inspect.Snapshot) *visit {
	f := &frame{Screen: screen, Title: words(strings.ToUpper(screen[:1]) + screen[1:]), Context: c.opts.Context, Filter: filterOf(r.URL), Link: "Live"}
	v := &visit{frame: f, Snapshot: s, ctx: r.Context(), request: r, user: c.user}
	v.chooseScope(c)
	v.explainScope()
	v.me = c.user.name(v.ctx, f.Link == "Live")
	f.Username = v.me.Username
	for _, g := range v.scope.Gates {
		if len(g.Status.Approvals) > 0 && v.waitsForMe(g) {
			f.Approvals++
		}
	}
	return v
}

// chooseScope lets an address name any namespace, so that it works whatever the console was started with.
func (v *visit) chooseScope(c *Console) {
	v.Namespace = c.namespace()
	mayNotSeeAll := c.opts.AllNamespaces && v.Scope(v.ctx, "").Mark == inspect.MarkForbidden
	if mayNotSeeAll {
		v.Namespace = c.opts.Namespace
	}
	asked := v.Filter.Get("namespace")
	if v.Namespace != "" {
		asked = cmp.Or(v.request.PathValue("namespace"), asked)
	}
	switch {
	case asked != "" && len(validation.IsDNS1123Label(asked)) > 0:
		v.tell("info", "", value.Quote(asked)+" is not the name of a namespace, so that filter is ignored.")
	case asked != "" && v.request.URL.Query().Get("cluster") == "":
		v.Namespace = asked
	case mayNotSeeAll:
		v.tell("info", "", "You may not list the Gates of all namespaces, so this shows only "+v.Namespace+". You can name another namespace in the search.")
	}
	v.scope = v.Scope(v.ctx, v.Namespace)
}

func (v *visit) tell(kind, heading, text string) *notice {
	v.Notices = append(v.Notices, notice{Kind: kind, Heading: heading, Text: text})
	return &v.Notices[len(v.Notices)-1]
}

// explainScope says what keeps the page from being whole and current, and what to do.
func (v *visit) explainScope() {
	s := v.scope
	v.HasGates, v.isLoading = s.Mark == "", s.Mark == inspect.MarkLoading
	var lost *notice
	switch {
	case s.Mark == inspect.MarkForbidden:
		v.tell("error", "You may not read the Gates of "+v.Namespace, "The console needs list and watch on gates.gate.sh, which the roles view and gate-approver give. Ask an administrator for one, and reload. Or name another namespace in the search.")
	case s.Mark == inspect.MarkMissing:
		v.tell("error", "This cluster has no gates", "The Gate CRDs are not installed. Install the controller, and this page goes on by itself. For another cluster, start the console with --context.")
	case apierrors.IsUnauthorized(s.Err):
		lost = v.tell("error", "The cluster does not accept your credentials", "They may have expired. Log in again. If that puts a new token into your kubeconfig, restart the console too.")
	case s.Err != nil:
		lost = v.tell("error", "The cluster cannot be reached", "The console keeps trying.")
	case v.isLoading:
		v.Link = "Loading"
	}
	if lost != nil {
		v.Link, lost.Detail = "Lost", value.Clip(cause(s.Err), 300)
		if v.HasGates {
			lost.Since = s.FailedAt
		}
	}
	if slices.Contains(s.Refused, v1alpha1.ClusterGateKind) {
		v.tell("info", "", "You may not list ClusterGates, so they are left out. The role gate-viewer gives that, if it is bound for the whole cluster.")
	}
}

// cause leaves out the request's URL, which differs at each try.
func cause(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}

func (v *visit) waitsForMe(g *inspect.Gate) bool {
	return v.me.Username != "" && inspect.WaitsFor(&g.Gate, v.me) && !inspect.IsStalled(&g.Gate, v.Now)
}
