package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckNames(t *testing.T) {
	const crd = "\n---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dbs.example.com}, spec: {group: example.com}}"
	for object, want := range map[string]string{
		"v1, kind: Pod, metadata: {name: a.b}":                                   "",
		"v1, kind: Pod, metadata: {name: My_Pod}":                                "metadata.name",
		"v1, kind: Pod, metadata: {name: a, namespace: a.b}":                     "metadata.namespace",
		"v1, kind: Service, metadata: {name: a.b}":                               "metadata.name",
		"example.com/v1, kind: DB, metadata: {name: Main}":                       "metadata.name",
		"rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'system:A'}": "",
		"rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a/b}":        "metadata.name",
	} {
		documents, err := Parse("f", []byte("{apiVersion: "+object+"}"+crd))
		if err != nil {
			t.Fatal(err)
		}
		if err := CheckNames(documents); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", object, err, want)
		}
	}
}
