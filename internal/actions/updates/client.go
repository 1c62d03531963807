package updates

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// resourceLife is how long discovery's answer about a kind is used.
const resourceLife = 10 * time.Minute

type client struct {
	rest      *rest.RESTClient
	resources *cache.Expiring // by kind
}

func newClient(config *rest.Config) (*client, error) {
	config = dynamic.ConfigFor(config)
	config.Impersonate, config.AcceptContentTypes = rest.ImpersonationConfig{}, "application/json"
	c, err := rest.UnversionedRESTClientFor(config)
	return &client{c, cache.NewExpiring()}, err
}

// target is one object, as the writer of one namespace reaches it.
type target struct {
	*client
	tenant          string
	resource        schema.GroupVersionResource
	namespace, name string
}

func (c *client) find(ctx context.Context, tenant string, u evaluator.Update) (*target, error) {
	resource, err := c.resourceOf(ctx, u.Kind)
	if err != nil {
		return nil, err
	}
	t := &target{client: c, tenant: tenant, resource: u.Kind.GroupVersion().WithResource(resource.Name), name: u.Name}
	if resource.Namespaced {
		t.namespace = u.Namespace
	}
	return t, nil
}

func (c *client) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	if known, ok := c.resources.Get(kind); ok {
		return known.(metav1.APIResource), nil
	}
	list, err := discovery.NewDiscoveryClient(c.rest).ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		list = &metav1.APIResourceList{}
	} else if err != nil {
		return metav1.APIResource{}, err
	}
	for _, r := range list.APIResources {
		if r.Kind == kind.Kind && !strings.Contains(r.Name, "/") {
			c.resources.Set(kind, r, resourceLife)
			return r, nil
		}
	}
	return metav1.APIResource{}, mistake(fmt.Sprintf("kind %s in %s is not served", kind.Kind, kind.GroupVersion()))
}

// asWriter is the only way in which a request about a target is made. The API server adds the account's groups.
func (t *target) asWriter(request *rest.Request) *rest.Request {
	return request.SetHeader(transport.ImpersonateUserHeader, serviceaccount.MakeUsername(t.tenant, v1alpha1.WriterAccount)).MaxRetries(0)
}

func (t *target) address(request *rest.Request) *rest.Request {
	root := path.Join("/apis", t.resource.Group, t.resource.Version)
	if t.resource.Group == "" {
		root = "/api/" + t.resource.Version
	}
	return t.asWriter(request).AbsPath(root).NamespaceIfScoped(t.namespace, t.namespace != "").Resource(t.resource.Resource).Name(t.name)
}

func (t *target) get(ctx context.Context) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, t.address(t.rest.Get()).Do(ctx).Into(object)
}

// patch is strict, or a field that the kind does not have would be dropped in silence.
func (t *target) patch(ctx context.Context, operations []actions.Operation) error {
	body, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return t.address(t.rest.Patch(types.JSONPatchType)).Param("fieldManager", v1alpha1.WriterAccount).Param("fieldValidation", metav1.FieldValidationStrict).Body(body).Do(ctx).Error()
}

// isRefusal reports whether a request has surely changed nothing.
func isRefusal(err error) bool {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && answer.ErrStatus.Code < http.StatusInternalServerError
}

// fault is for the condition Updated.
type fault struct{ reason, message string }

// explain is nil while a failure may be no more than a policy that is behind.
func (c *client) explain(ctx context.Context, a actions.Attempt, u evaluator.Update, err error) *fault {
	if a.Failures < actions.QuietFailures {
		return nil
	}
	if apierrors.IsForbidden(err) {
		if lack := c.lackedRight(ctx, a.Key.Namespace, u); lack != "" {
			return &fault{v1alpha1.ReasonForbidden, u.Path + ": " + lack}
		}
	}
	cause := actions.Describe(err)
	if own, isOwn := errors.AsType[mistake](err); isOwn {
		cause = string(own)
	} else if (u.Private || u.Kind.Kind == "Secret") && !apierrors.IsNotFound(err) {
		cause = "the cause is not shown, since it could quote a secret"
	}
	return &fault{v1alpha1.ReasonWriteFailed, fmt.Sprintf("%s: cannot write %s %s: %s", u.Path, u.Kind.Kind, u.Name, cause)}
}

// lackedRight tells a lack of RBAC apart from a policy's refusal. It is "" for the latter.
func (c *client) lackedRight(ctx context.Context, tenant string, u evaluator.Update) string {
	t, err := c.find(ctx, tenant, u)
	if err != nil {
		return ""
	}
	for _, verb := range []string{"get", "patch"} {
		review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: t.resource.Group, Resource: t.resource.Resource, Namespace: t.namespace, Name: t.name,
		}}}
		body, _ := json.Marshal(review) // it has only strings
		body, err := t.asWriter(c.rest.Post()).AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").SetHeader("Content-Type", "application/json").Body(body).DoRaw(ctx)
		if apierrors.IsForbidden(err) {
			return "the controller itself may not impersonate the service account " + tenant + "/" + v1alpha1.WriterAccount + "; an administrator can add that to the controller's role"
		} else if err == nil && json.Unmarshal(body, &review) == nil && !review.Status.Allowed {
			return access.HowToGrantWrite(tenant, t.resource.GroupResource(), t.namespace, t.name)
		}
	}
	return ""
}
