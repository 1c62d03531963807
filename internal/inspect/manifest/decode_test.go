package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"gate.sh/controller/internal/testing/fixture"
)

func TestPastedTextGivesItsLine(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"tab indentation":          {strings.ReplaceAll(blockA, "  ", "\t"), "f, document 1: yaml: line 4: "},
		"non-breaking indentation": {strings.ReplaceAll(blockA, "  ", "\u00a0\u00a0"), "line 4 has a non-breaking space"},
		"no ordinary space at all": {strings.ReplaceAll(blockA, " ", "\u00a0"), "line 3: "},
		"a fence":                  {"```yaml\n" + blockA + "```\n", "line 1: "},
		"only the closing fence":   {blockA + "```\n", "line 5: "},
		"all of them in a value":   {blockA + "text: |\n  ```\n  \tindented\n  \u00a0spaced\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Parse("f", []byte(c.text)); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// fixture.JSON is the library that kubectl reads YAML with.
func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	for _, text := range []string{
		`[yes, No, ON, off, y, N, True, "yes", 'on', !!str yes, yEs, ~, null, ""]`,
		`[1, -0, 1.0, 1.10, 1e3, 1_000, 0x1F, 0o17, 0777, 089, 0b11, 1:30, 12:30:45, .5, +1, 9007199254740993, 1.2.3]`,
		`[2026-06-05, 2026-06-05T12:00:00Z, 2026-06-05 12:00:00, !!binary aGk=]`,
		`{8080: a, on: b, "on ": c, 1.5: d, 2026-06-05: e, "<<x": f}`,
		`{base: &b {a: 1, b: yes}, merged: {<<: *b, a: 2}, again: *b, a: 1, a: 2}`,
		"folded: >-\n  a\n   b\n\n  c\nliteral: |\n  yes\n",
	} {
		var want any
		if err := utiljson.Unmarshal(fixture.JSON(text), &want); err != nil {
			t.Fatal(err)
		}
		got, err := decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got[0].content); diff != "" {
			t.Errorf("%s (-kubectl +ours):\n%s", text, diff)
		}
	}
}
