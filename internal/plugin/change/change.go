// Package change makes the changes that people ask for, from a command or from the console: decisions, revisions and
// overrides. It acts with the caller's rights, and prints nothing.
package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// FieldManager does not start with kubectl, since Flux undoes the changes of all that do.
const FieldManager = "gate-plugin"

// Client changes gates.
type Client struct {
	Dynamic dynamic.Interface
	// Note is told what the person should know beside the result.
	Note func(text string)
	// Seen, if set, is the gate as the person saw it. A change is refused with an OutdatedError if the gate is another now.
	Seen *Seen
}

// WhoAmI asks the API server, whose policies will compare with just that.
func (c Client) WhoAmI(ctx context.Context) (me v1alpha1.Approver, _ error) {
	review := &unstructured.Unstructured{}
	review.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"))
	review, err := c.Dynamic.Resource(authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")).Create(ctx, review, metav1.CreateOptions{})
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

// Author is the caller, for an override, an exception or a request. It is nil if the API server will not say who that is.
func (c Client) Author(ctx context.Context, of string) (*v1alpha1.User, error) {
	me, err := c.WhoAmI(ctx)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		c.Note(fmt.Sprintf("the %s will name nobody: %v", of, err))
		return nil, nil
	}
	return &me.User, err
}

// Look reads a gate through a dry run, so that the right to patch is all that a change takes.
func (c Client) Look(ctx context.Context, key types.NamespacedName) (*unstructured.Unstructured, error) {
	found, err := c.patch(ctx, key, metav1.ObjectMeta{}, map[string]any{}, metav1.DryRunAll)
	if err != nil {
		return nil, err
	}
	return found, c.Seen.Check(new(inspect.Decode(found)))
}

// Patch merges fields into a gate's spec. The metadata may have annotations, and the resourceVersion that the gate must still have.
func (c Client) Patch(ctx context.Context, key types.NamespacedName, metadata metav1.ObjectMeta, spec map[string]any) (*unstructured.Unstructured, error) {
	return c.patch(ctx, key, metadata, spec)
}

func (c Client) patch(ctx context.Context, key types.NamespacedName, metadata metav1.ObjectMeta, spec map[string]any, dryRun ...string) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
		Spec     map[string]any    `json:"spec"`
	}{metadata, spec})
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}
	gate, err := inspect.QueryFor(key).Client(c.Dynamic).Patch(ctx, key.Name, types.MergePatchType, patch, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inspect.Title(key), err)
	}
	return gate, nil
}

// unchanged has a patch fail unless the gate is still as it was found, if that is needed or the person has gone by what they saw.
func (c Client) unchanged(found *unstructured.Unstructured, isNeeded bool) (metadata metav1.ObjectMeta) {
	if isNeeded || c.Seen != nil {
		metadata.ResourceVersion = found.GetResourceVersion()
	}
	return metadata
}

// FluxOwns takes a field of the spec.
func FluxOwns(gate *unstructured.Unstructured, field string) bool {
	for _, entry := range gate.GetManagedFields() {
		if entry.Manager != "kustomize-controller" || entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec map[string]any `json:"f:spec"`
		}
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned); err == nil && owned.Spec["f:"+field] != nil {
			return true
		}
	}
	return false
}
