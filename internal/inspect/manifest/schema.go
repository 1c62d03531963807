package manifest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"gate.sh/controller/manifests"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// crdSchema applies one CRD with the API server's own code, in the API server's order.
type crdSchema struct {
	namespaced bool
	structure  *structural.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// builtInSchemas has the built-in CRDs by kind. Each is loaded on first use, since that takes most of a command's time.
var builtInSchemas = map[string]func() *crdSchema{
	v1alpha1.GateKind:                lazySchema(v1alpha1.GateResource),
	v1alpha1.ClusterGateKind:         lazySchema(v1alpha1.ClusterGateResource),
	v1alpha1.GateClassKind:           lazySchema(v1alpha1.GateClassResource),
	v1alpha1.GateApprovalKind:        lazySchema(v1alpha1.GateApprovalResource),
	v1alpha1.GateNotifierKind:        lazySchema(v1alpha1.GateNotifierResource),
	v1alpha1.ClusterGateNotifierKind: lazySchema(v1alpha1.ClusterGateNotifierResource),
	v1alpha1.RemoteClusterKind:       lazySchema(v1alpha1.RemoteClusterResource),
	v1alpha1.PrometheusSourceKind:    lazySchema("prometheussources"),
}

func lazySchema(resource string) func() *crdSchema {
	return sync.OnceValue(func() *crdSchema {
		var crd apiextensionsv1.CustomResourceDefinition
		data, readErr := manifests.CRDs.ReadFile("crds/" + v1alpha1.Group + "_" + resource + ".yaml")
		if err := errors.Join(readErr, yaml.Unmarshal(data, &crd)); err != nil {
			panic(err) // a test reads the same files
		}
		schema, err := newSchema(&crd)
		if err != nil {
			panic(err)
		}
		return schema
	})
}

func newSchema(crd *apiextensionsv1.CustomResourceDefinition) (*crdSchema, error) {
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, err
	}
	s := &crdSchema{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
	s.structure, err = structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	s.openAPI, _, err = validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	return s, nil
}

// normalize prunes and defaults an object in place. Whatever it prunes is an error.
func (s *crdSchema) normalize(content map[string]any) (errs []error) {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		errs = append(errs, fmt.Errorf("metadata: %w", err))
	}
	unknown = append(unknown, pruning.PruneWithOptions(content, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	for _, path := range unknown {
		errs = append(errs, fmt.Errorf("unknown field %q", path))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, s.structure)
	defaulting.Default(content, s.structure)
	return errs
}

func (s *crdSchema) validate(ctx context.Context, u *unstructured.Unstructured) field.ErrorList {
	faults := slices.Concat(
		metavalidation.ValidateObjectMetaAccessor(u, s.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, u.Object, s.openAPI),
		listtype.ValidateListSetsAndMaps(nil, s.structure, u.Object),
	)
	// The rules take the shape for granted.
	if len(faults) == 0 && s.rules != nil {
		faults, _ = s.rules.Validate(ctx, nil, s.structure, u.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return faults
}
