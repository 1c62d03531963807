package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"gate.sh/controller/pkg/evaluator"
)

const (
	blockA = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	blockB = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	jsonA  = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
	jsonB  = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`
	both   = blockA + "---\n" + blockB

	gateHead = "apiVersion: gate.sh/v1alpha1\nkind: Gate\nmetadata: {name: g}\n"
	selector = "selector: {apiVersion: v1, kind: Pod}"
	gateSpec = "spec: {targets: [{" + selector + "}]}\n"
)

func titles(documents []Document) (titles []string) {
	for _, d := range documents {
		titles = append(titles, d.Title())
	}
	return titles
}

func TestParseAcceptsEveryForm(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(both)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"CRLF":                        strings.ReplaceAll(both, "\n", "\r\n"),
		"byte order marks":            "\uFEFF" + blockA + "---\n\uFEFF" + blockB,
		"UTF-16 from PowerShell":      utf16(unicode.LittleEndian),
		"big-endian UTF-16":           utf16(unicode.BigEndian),
		"empty and comment documents": "---\n---\n# nothing\n---\n" + blockA + "...\n--- # next\n" + blockB + "---\n",
		"a JSON stream":               jsonA + jsonB,
		"JSON between separators":     jsonA + "\n---\n" + jsonB,
		"a JSON array":                "[" + jsonA + "," + jsonB + "]",
		"a List":                      "apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- " + jsonB,
		"a typed list":                "{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}, {metadata: {name: b}}]}",
		"an empty List":               both + "---\n{apiVersion: v1, kind: List, items: []}",
		"a repeated key in a target":  both + "  name: b\n",
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Parse("f", []byte(text))
			if diff := cmp.Diff([]string{"Pod a", "Pod b"}, titles(documents)); diff != "" || err != nil {
				t.Errorf("error %v, objects (-want +got):\n%s", err, diff)
			}
		})
	}
}

func load(t *testing.T, text string) ([]Document, []Gate, error) {
	t.Helper()
	documents, parseErr := Parse("f.yaml", []byte(text))
	placeErr := Scopes(documents).Place(documents, "shop")
	gates, err := Gates(t.Context(), documents, evaluator.Compiler{})
	return documents, gates, errors.Join(parseErr, placeErr, err)
}

func TestBadInputIsNamed(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"broken YAML":        {blockA + "---\na: [", "f.yaml, document 2: yaml: line 6"},
		"a cut JSON stream":  {jsonA + "\n" + jsonB[:20], "f.yaml, document 2"},
		"Latin-1":            {blockA + "# caf\xe9", "save it as UTF-8"},
		"prose":              {"hello", "expected an object with apiVersion and kind, found a string"},
		"no name":            {"{kind: List, items: [{apiVersion: v1, kind: Pod}]}", "document 1, items[0]: metadata.name"},
		"a bare label":       {blockA + "  labels: {version: 1.4}", "labels"},
		"a duplicate":        {blockA + "---\n" + blockA + "  namespace: shop", "document 2 (Pod shop/a): is already given in f.yaml, document 1"},
		"a mistyped kind":    {strings.Replace(gateHead, "Gate", "gate", 1), `kind: "gate" is not one of Gate`},
		"a mistyped version": {strings.Replace(gateHead, "alpha1", "", 1), `apiVersion: "gate.sh/v1" is not served`},
		"a repeated key":     {gateHead + gateSpec + gateSpec, `"spec" already defined`},
		"one in a source":    {"{apiVersion: gate.sh/v1alpha1, kind: PrometheusSource, metadata: {name: p}, spec: {}, spec: {}}", `"spec" already defined`},
		"an unknown field":   {gateHead + "spec: {targets: [{" + selector + ", validator: []}]}", `(Gate shop/g): unknown field "spec.targets[0].validator"`},
		"unknown metadata":   {strings.Replace(gateHead, "g}", "g, label: {}}", 1) + gateSpec, `unknown field "metadata.label"`},
		"a bad name":         {strings.Replace(gateHead, "g}", "G_}", 1) + gateSpec, "metadata.name: Invalid value"},
		"no spec":            {gateHead, "spec: Required value"},
		"a wrong type":       {gateHead + "spec: {targets: 3}", "spec.targets: Invalid value"},
		"a schema rule":      {gateHead + "spec: {targets: [{selector: {apiVersion: v1, kind: Pod, name: a, labelSelector: {matchLabels: {a: b}}}}]}", "spec.targets[0].selector: Invalid value"},
		"an invalid spec":    {gateHead + "spec: {targets: [{name: Target2, " + selector + "}, {" + selector + "}]}", "spec.targets[1].name"},
		"a misshapen status": {gateHead + gateSpec + "status: {conditions: 3}", "status: "},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, err := load(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}

func TestGateMayOverrideAMergeAndCarryAStatus(t *testing.T) {
	_, gates, err := load(t, gateHead+"spec: {targets: [&a {name: A, "+selector+"}, {<<: *a, name: B}]}\nstatus: {state: Opened}")
	if err != nil {
		t.Fatal(err)
	}
	if g := gates[0]; len(g.Program.Reads("shop")) != 2 || g.Previous.State != "Opened" || g.GetGeneration() != 1 {
		t.Errorf("got %v with the status %+v", g.Object, g.Previous)
	}
}

func TestPlace(t *testing.T) {
	documents, _, err := load(t, `
- {apiVersion: batch/v1, kind: Job, metadata: {generateName: hook-}}
- {apiVersion: v1, kind: Node, metadata: {name: a, namespace: stray}}
- {apiVersion: x.example/v1, kind: Bare, metadata: {name: a}}
- {apiVersion: x.example/v1, kind: Mixed, metadata: {name: a}}
- {apiVersion: x.example/v1, kind: Mixed, metadata: {name: a, namespace: other}}
- {apiVersion: x.example/v1, kind: Defined, metadata: {name: a}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: d}
  spec: {group: x.example, names: {kind: Defined}, scope: Namespaced}`)
	want := []string{"Job shop/hook-00000", "Node a", "Bare a", "Mixed shop/a", "Mixed other/a", "Defined shop/a", "CustomResourceDefinition d"}
	if diff := cmp.Diff(want, titles(documents)); diff != "" || err != nil {
		t.Errorf("error %v, objects (-want +got):\n%s", err, diff)
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.YML": blockA, "README.md": "prose", "sub/b.json": jsonB, ".github/ci.yaml": "on: push"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for recursive, want := range map[bool][]string{false: {"Pod a"}, true: {"Pod a", "Pod b"}} {
		documents, err := Input{Paths: []string{dir, filepath.Join(dir, "a.YML")}, Recursive: recursive}.Read()
		if diff := cmp.Diff(want, titles(documents)); diff != "" || err != nil {
			t.Errorf("recursive %t: error %v, objects (-want +got):\n%s", recursive, err, diff)
		}
	}
}
