package change

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Promote names the caller, unless the gate has the revision already: whoever asked first stays the requester.
func (c Client) Promote(ctx context.Context, key types.NamespacedName, revision v1alpha1.Revision) (gate *unstructured.Unstructured, pauses bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		gate, err = c.Look(ctx, key)
		if err != nil || inspect.Decode(gate).Spec.Revision == revision {
			return err
		}
		follow := inspect.Decode(gate).Status.Follow
		pauses = follow != nil && follow.Latest != string(revision)
		spec, err := c.request(ctx, revision)
		if err == nil {
			gate, err = c.Patch(ctx, key, c.unchanged(gate, false), spec)
		}
		return err
	})
	if apierrors.IsForbidden(err) { // as when another pipeline has just set the same revision
		if again, lookErr := c.Look(ctx, key); lookErr == nil && inspect.Decode(again).Spec.Revision == revision {
			return again, false, nil
		}
	}
	return gate, pauses && err == nil, err
}

// request gives the fields of the spec that ask for a revision in the caller's name.
func (c Client) request(ctx context.Context, revision v1alpha1.Revision) (map[string]any, error) {
	by, err := c.Author(ctx, "request")
	spec := map[string]any{"revision": revision, "requestedBy": nil}
	if by != nil {
		spec["requestedBy"] = map[string]any{"username": by.Username, "revision": revision, "automatic": nil}
	}
	return spec, err
}

// PromoteLatest says in an annotation that following is to go on, since the revision may be the newest already.
// expected is the newest that the person has seen, or "" for whichever it is.
func (c Client) PromoteLatest(ctx context.Context, key types.NamespacedName, expected string) (patched *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		found, err := c.Look(ctx, key)
		if err != nil {
			return err
		}
		gate, spec := inspect.Decode(found), map[string]any{}
		switch follow := gate.Status.Follow; {
		case follow == nil:
			return fmt.Errorf("%s follows nothing, or has not been evaluated yet: give a revision", inspect.Title(key))
		case !v1alpha1.Revision(follow.Latest).Valid():
			return fmt.Errorf("%s has no revision to follow yet", inspect.Title(key))
		case expected != "" && follow.Latest != expected:
			return OutdatedError(fmt.Sprintf("the newest revision is now %s, and was %s", follow.Latest, expected))
		case follow.Latest != string(gate.Spec.Revision):
			gate.Generation++
			spec, err = c.request(ctx, v1alpha1.Revision(follow.Latest))
		}
		if err == nil {
			metadata := c.unchanged(found, true)
			metadata.Annotations = map[string]string{v1alpha1.ResumeAnnotation: v1alpha1.ResumeValue(string(gate.UID), gate.Generation)}
			patched, err = c.Patch(ctx, key, metadata, spec)
		}
		return err
	})
	return patched, err
}
