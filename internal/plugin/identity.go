package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// whoAmI asks the API server, whose policies will compare with just that.
func (c *cluster) whoAmI(ctx context.Context) (me v1alpha1.Approver, _ error) {
	review := &unstructured.Unstructured{}
	review.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"))
	review, err := c.client.Resource(authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")).Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return me, fmt.Errorf("ask the API server who you are: %w", err)
	}
	me.Username, _, _ = unstructured.NestedString(review.Object, "status", "userInfo", "username")
	me.Groups, _, _ = unstructured.NestedStringSlice(review.Object, "status", "userInfo", "groups")
	if me.Username == "" {
		return me, errors.New("the API server has no name for you")
	}
	return me, nil
}

// author is the caller, for an override, an exception or a request. It is nil if the API server will not say who that is.
func (c *cluster) author(cmd *cobra.Command, of string) (*v1alpha1.User, error) {
	me, err := c.whoAmI(cmd.Context())
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		note(cmd.ErrOrStderr(), "the %s will name nobody: %v", of, err)
		return nil, nil
	}
	return &me.User, err
}
