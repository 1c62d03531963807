package updates

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

func objectOf(t *testing.T, metadata, spec string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(fixture.JSON(`{apiVersion: v1, kind: Thing, metadata: {` + metadata + `}, spec: ` + spec + `}`)); err != nil {
		t.Fatal(err)
	}
	return u
}

func pathOf(t *testing.T, field string) fieldpath.Path {
	t.Helper()
	path, err := fieldpath.Parse(field)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// The patch is applied to the object as it is a moment after it was read.
func TestAPatchChangesItsFieldOrFails(t *testing.T) {
	const (
		first, edited, remade = `uid: a, resourceVersion: "1"`, `uid: a, resourceVersion: "2"`, `uid: b, resourceVersion: "2"`
		items                 = `{list: [{name: proxy, image: old}, {name: api, image: old}]}`
		image                 = "spec.list[name=api].image"
	)
	for name, c := range map[string]struct{ read, field, metadata, meanwhile, want string }{
		"an item by its name":       {items, image, first, items, `{list: [{name: proxy, image: old}, {name: api, image: new}]}`},
		"another field has changed": {`{a: old, b: 1}`, "spec.a", edited, `{a: old, b: 2}`, `{a: new, b: 2}`},
		"a key with a slash":        {`{"a/b~c": old}`, `spec["a/b~c"]`, first, `{"a/b~c": old}`, `{"a/b~c": new}`},
		"missing maps":              {`{}`, "spec.a.b.c", first, `{}`, `{a: {b: {c: new}}}`},
		"a null":                    {`{a: null}`, "spec.a", first, `{a: null}`, `{a: new}`},
		"the items have swapped":    {items, image, edited, `{list: [{name: api, image: old}, {name: proxy, image: old}]}`, ""},
		"someone has set the field": {`{a: old}`, "spec.a", edited, `{a: theirs}`, ""},
		"someone has added the map": {`{}`, "spec.a.b", edited, `{a: {theirs: 1}}`, ""},
		"the object was made anew":  {`{a: old}`, "spec.a", remade, `{a: old}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := newChange(objectOf(t, first, c.read), evaluator.Update{Field: pathOf(t, c.field), Value: "new"})
			if err != nil {
				t.Fatal(err)
			}
			operations, _ := json.Marshal(change.operations)
			patch, _ := jsonpatch.DecodePatch(operations)
			before, _ := objectOf(t, c.metadata, c.meanwhile).MarshalJSON()
			after, err := patch.Apply(before)
			fixture.Equal(t, "it fails", err != nil, c.want == "")
			if err == nil && c.want != "" {
				want, _ := objectOf(t, c.metadata, c.want).MarshalJSON()
				fixture.Equal(t, string(after), jsonpatch.Equal(after, want), true)
			}
		})
	}
}

func TestAValueGetsTheTypeOfItsField(t *testing.T) {
	object := objectOf(t, "uid: a", `{text: "1", number: 1, flag: false, twins: [{name: a}, {name: a}]}`)
	for _, c := range []struct {
		field, value string
		isBare       bool
		want         string
	}{
		{"spec.text", "2", true, `"2"`},
		{"spec.text", `", "b": "`, false, `"\", \"b\": \""`},
		{"spec.number", "2", false, "2"},
		{"spec.flag", "true", false, "true"},
		{"spec.new", "2", false, `"2"`},
		{"spec.new", "2", true, "2"},
		{"metadata.labels.new", "2", true, `{"new":"2"}`},
		{"spec.number", `"2"`, false, "takes a number or a boolean"},
		{"spec.number", "null", false, "takes a number or a boolean"},
		{"spec.number", `2, "b": 3`, false, "takes a number or a boolean"},
		{"spec.twins[name=a].image", "b", false, "matches more than one item"},
		{"spec.new[0]", "b", false, "spec.new[0] does not exist"},
	} {
		change, err := newChange(object, evaluator.Update{Field: pathOf(t, c.field), Value: c.value, IsBare: c.isBare})
		if err != nil {
			fixture.Equal(t, err.Error(), strings.Contains(err.Error(), c.want) && strings.Contains(c.want, " "), true)
			continue
		}
		got, _ := json.Marshal(change.operations[len(change.operations)-1].Value)
		fixture.Equal(t, c.field+" = "+c.value, string(got), c.want)
	}
}

func TestWhoHasChangedAFieldSinceAnOpening(t *testing.T) {
	const (
		api, proxy    = `{"f:spec": {"f:list": {'k:{"name":"api"}': {"f:image": {}}}}}`, `{"f:spec": {"f:list": {'k:{"name":"proxy"}': {"f:image": {}}}}}`
		before, after = "2026-06-05T11:59:59Z", "2026-06-05T12:00:01Z"
	)
	opening := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct{ manager, time, fields, want string }{
		"someone, afterwards":     {"kubectl-set", after, api, `"kubectl-set"`},
		"with the whole list":     {"helm", after, `{"f:spec": {"f:list": {}}}`, `"helm"`},
		"someone, before":         {"kubectl-set", before, api, ""},
		"in another item":         {"kubectl-set", after, proxy, ""},
		"the controller has, too": {"gate-writer", after, api, ""},
	} {
		object := objectOf(t, `managedFields: [{manager: `+c.manager+`, time: "`+c.time+`", fieldsV1: `+c.fields+`}]`, `{list: [{name: proxy, image: a}, {name: api, image: b}]}`)
		fixture.Equal(t, name, changedBy(object, pathOf(t, "spec.list[name=api].image"), opening), c.want)
	}
}
