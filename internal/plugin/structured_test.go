package plugin

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func FuzzStructuredOutputIsInertAndLosesNothing(f *testing.F) {
	for _, text := range []string{
		"plain", "grüße 日本 🙂", "a\u009b2Jb", "a\u202eb", "a\x1b[2Jb", "a\x7fb", "a\u0085b", "a\u2028b", "\ufeffa", "a\u2066b\u2069", "a\U000e0041b",
		"two\nlines\u202e", "two\nlines", " two\n lines\n\n", "\n\ta", `\u202e`, "\\\u202e", "a\tb\r", "yes", "1e3", "2026-01-01", "<<", "~", "", "1:20", "0o7", "0x_1", "a\ufffd",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("the API server stores only UTF-8")
		}
		want := map[string]any{"items": []any{map[string]any{"key " + text: text, "count": 1.0, "share": 0.5, "none": nil}, text}}
		for format, decode := range map[string]func([]byte, any) error{"json": json.Unmarshal, "yaml": func(data []byte, into any) error { return yaml.Unmarshal(data, into) }} {
			var out strings.Builder
			var got map[string]any
			if err := printStructured(&out, format, want); err != nil {
				t.Fatalf("%s of %+q: %v", format, text, err)
			}
			if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
				t.Errorf("%s leaves a character unescaped: %+q", format, out.String())
			}
			if err := decode([]byte(out.String()), &got); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%s does not decode to the same: %v\n%s\n%s", format, err, cmp.Diff(want, got), &out)
			}
		}
	})
}
