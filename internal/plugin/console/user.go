package console

import (
	"context"
	"maps"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	// askTimeout bounds how long a page waits for the API server.
	askTimeout = 3 * time.Second
	// askAgain is how long a refusal stands against a person who reloads the page.
	askAgain = 2 * time.Second
	// askNameAgain is the pause of an open page after the API server has failed to say who the user is.
	askNameAgain = 30 * time.Second
)

// user remembers who the caller is and what they may do, so that an open page asks once. It only chooses what to
// offer: the API server decides.
type user struct {
	changes change.Client
	reviews authorization.SelfSubjectAccessReviewInterface

	mu sync.Mutex
	me v1alpha1.Approver
	// askedAt is zero until the name has been asked for, and isNameRefused means that asking again will not help.
	askedAt       time.Time
	isNameRefused bool
	answers       map[permission]*answer
}

type permission struct{ verb, resource, namespace, name string }

type answer struct {
	once      sync.Once
	isRefused bool
	// deniedAt is when the answer was anything but yes. user.mu protects it.
	deniedAt time.Time
}

func newUser(config *rest.Config, client dynamic.Interface) (*user, error) {
	reviews, err := authorization.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &user{changes: change.Client{Dynamic: client}, reviews: reviews.SelfSubjectAccessReviews(), answers: map[permission]*answer{}}, nil
}

// name is empty until the API server has told it. That is asked only if mayAsk.
func (u *user) name(ctx context.Context, mayAsk bool) v1alpha1.Approver {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.me.Username == "" && mayAsk && !u.isNameRefused && time.Since(u.askedAt) > askNameAgain {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		u.askedAt = time.Now()
		me, err := u.changes.WhoAmI(ctx)
		u.me, u.isNameRefused = me, apierrors.IsForbidden(err)
	}
	return u.me
}

// may is true in case of doubt.
func (u *user) may(ctx context.Context, p permission) bool {
	u.mu.Lock()
	a := u.answers[p]
	if a == nil {
		a = &answer{}
		u.answers[p] = a
	}
	u.mu.Unlock()
	a.once.Do(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		attributes := &authorizationv1.ResourceAttributes{Verb: p.verb, Group: v1alpha1.Group, Resource: p.resource, Namespace: p.namespace, Name: p.name}
		review, err := u.reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: attributes}}, metav1.CreateOptions{})
		if err != nil || !review.Status.Allowed {
			u.mu.Lock()
			defer u.mu.Unlock()
			a.isRefused, a.deniedAt = err == nil, time.Now()
		}
	})
	return !a.isRefused
}

// mayIn asks about the whole cluster first, whose answer serves every gate.
func (u *user) mayIn(ctx context.Context, p permission) bool {
	return u.may(ctx, permission{verb: p.verb, resource: p.resource}) || u.may(ctx, p)
}

// forgetRefusals is for when a person asks again.
func (u *user) forgetRefusals() {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.answers, func(_ permission, a *answer) bool { return !a.deniedAt.IsZero() && time.Since(a.deniedAt) > askAgain })
	if u.me.Username == "" && time.Since(u.askedAt) > askAgain {
		u.askedAt, u.isNameRefused = time.Time{}, false
	}
}
