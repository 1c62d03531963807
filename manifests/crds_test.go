package manifests

import (
	"io/fs"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Under server-side apply, a deploy tool would see such a default as a difference for ever.
func TestNoDefaultLiesInAList(t *testing.T) {
	var walk func(path string, s apiextensions.JSONSchemaProps, inList bool)
	walk = func(path string, s apiextensions.JSONSchemaProps, inList bool) {
		if inList && s.Default != nil {
			t.Errorf("%s has a default", path)
		}
		for name, property := range s.Properties {
			walk(path+"."+name, property, inList)
		}
		if s.Items != nil {
			walk(path+"[]", *s.Items.Schema, true)
		}
	}
	files, err := fs.Glob(CRDs, "crds/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no CRD: %v", err)
	}
	for _, file := range files {
		var crd apiextensions.CustomResourceDefinition
		text, err := CRDs.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(text, &crd)
		}
		if err != nil {
			t.Fatal(err)
		}
		walk(file+": spec", crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"], false)
	}
}
