package outbound

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/evidence"
)

// Reach is where a caller may go, besides the hosts that are allowed for everyone.
type Reach uint8

// The reaches.
const (
	ReachNothing Reach = iota
	// ReachPublic is public addresses, and the Services of the caller's namespace.
	ReachPublic
	// ReachPrivate is public and private addresses.
	ReachPrivate
)

const (
	errNotListed = refusal("not allowed: under strict tenancy a Gate may call only what --external-allow lists")
	errPrivate   = refusal("not allowed: the address is private, and is neither a Service in the gate's namespace nor in --external-allow")
	errSpecial   = refusal("not allowed: a loopback, link-local or metadata address needs a CIDR in --external-allow")
)

func refusesAddress(err error) bool {
	return errors.Is(err, errNotListed) || errors.Is(err, errPrivate) || errors.Is(err, errSpecial)
}

// addressCheck decides which addresses one caller may dial.
type addressCheck struct {
	*Options
	namespace string
	reach     Reach
}

// addresses resolves a URL's host to those of its addresses that may be dialled. Dialling these,
// never the name, leaves DNS no second chance to answer differently.
func (g addressCheck) addresses(ctx context.Context, u *url.URL) ([]netip.Addr, error) {
	listed := g.Allow.hasName(u)
	nothing := g.reach == ReachNothing && !listed
	if nothing && !slices.ContainsFunc(g.Allow, func(p hostPattern) bool { return p.prefix.IsValid() }) {
		return nil, errNotListed
	}
	found, own, err := g.resolve(ctx, u, listed)
	var permitted []netip.Addr
	for _, addr := range found {
		switch class := classify(addr); {
		case g.Allow.hasAddr(addr, u), !nothing && (class == public || class == private && (listed || own || g.reach == ReachPrivate)):
			permitted = append(permitted, addr)
		case class == special:
			err = errSpecial
		default:
			err = errPrivate
		}
	}
	switch {
	case len(permitted) > 0:
		return permitted, nil
	case nothing:
		return nil, errNotListed
	case err == nil:
		return nil, refusal("the host's name does not resolve")
	}
	return nil, err
}

// resolve also reports whether the addresses are those of one of the caller's own Services.
func (g addressCheck) resolve(ctx context.Context, u *url.URL, listed bool) (_ []netip.Addr, own bool, _ error) {
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return []netip.Addr{addr}, false, nil
	}
	host := u.Hostname()
	// The API is asked, not DNS: a tenant can make a Service's name an alias for any other.
	if name := g.serviceName(hostOf(u)); name != "" && !listed && g.reach != ReachNothing && g.Service != nil {
		service, err := g.Service(ctx, g.namespace, name)
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		case err != nil:
			return nil, false, evidence.Held("the API server is not answering about the Service")
		case service == nil:
		case service.Spec.Type != corev1.ServiceTypeExternalName && service.Spec.ClusterIP != corev1.ClusterIPNone:
			return clusterIPs(service), true, nil
		default:
			host = name + "." + g.namespace + ".svc"
			own = service.Spec.Type != corev1.ServiceTypeExternalName && len(service.Spec.Selector) > 0
		}
	}
	found, err := g.Resolve(ctx, host)
	return found, own, err
}

// serviceName returns s for the hosts s, s.N, s.N.svc and s.N.svc.<domain>, N being the caller's namespace.
func (g addressCheck) serviceName(host string) string {
	labels := strings.Split(host, ".")
	if g.namespace == "" || len(validation.IsDNS1123Label(labels[0])) > 0 || len(labels) > 1 && labels[1] != g.namespace || len(labels) > 2 && labels[2] != "svc" {
		return ""
	}
	return labels[0]
}

func clusterIPs(service *corev1.Service) (found []netip.Addr) {
	for _, text := range append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...) {
		if addr, err := netip.ParseAddr(text); err == nil && !slices.Contains(found, addr) {
			found = append(found, addr)
		}
	}
	return found
}
