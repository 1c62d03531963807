package template

import (
	"errors"
	"strings"
	"testing"
	stdtemplate "text/template"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/testing/fixture"
)

const fails = "<an error>"

// functionCases gives, for each function, its arguments and what it prints.
var functionCases = map[string]map[string]string{
	"lower":          {`.name`: "web-1", `.zones`: fails, ``: fails, `"a" "b"`: fails},
	"upper":          {`"é"`: "É", `.null`: fails},
	"trim":           {`" a b\n"`: "a b"},
	"trimAll":        {`"-_" "-_a-b_"`: "a-b"},
	"trimPrefix":     {`"v" "vv1"`: "v1"},
	"trimSuffix":     {`"-1" .name`: "Web"},
	"hasPrefix":      {`"We" .name`: "true", `.name "We"`: "false"},
	"hasSuffix":      {`1 .name`: "true", `"We" .name`: "false"},
	"contains":       {`"b-" .name`: "true", `.name "b-"`: "false"},
	"splitList":      {`":" "a::b" | toJson`: `["a","","b"]`},
	"quote":          {`"a\"b"`: `"a\"b"`, `.count`: `"3"`},
	"squote":         {`.name`: "'Web-1'"},
	"toString":       {`1e6`: "1000000", `.spec`: fails},
	"replace":        {`"a" "bb" "aca"`: "bbcbb", `"" (repeat 999 "a") (repeat 999 "b")`: fails},
	"repeat":         {`2 "ab"`: "abab", `0 "a"`: "", `-1 "a"`: fails, `9223372036854775807 "ab"`: fails},
	"trunc":          {`2 "éèa"`: "éè", `-2 "abc"`: "bc", `9 "abc"`: "abc", `-9 "abc"`: "abc", `"x" "abc"`: fails},
	"substr":         {`1 3 "abcd"`: "bc", `-1 2 "abcd"`: "ab", `2 -1 "abcd"`: "cd", `9 2 "abcd"`: ""},
	"join":           {`"," .zones`: "east,west", `"," .none`: "", `"," (list .spec)`: fails},
	"print":          {`1 2 "a" 3`: "1 2a3", `.null`: fails},
	"printf":         {`"%03d/%s/%.2f%%" .count .name .ratio`: "003/Web-1/1.50%", `"%d" .name`: fails, `"%s"`: fails, `"%1000d" 1`: fails},
	"regexMatch":     {`"^W" .name`: "true", `"^e" .name`: "false", `"(" .name`: fails},
	"regexQuoteMeta": {`"a.b|c"`: `a\.b\|c`},
	"regexFind":      {`"[a-z]+" .name`: "eb", `"x" .name`: ""},

	"b64enc":     {`"a?>b"`: "YT8+Yg=="},
	"b64dec":     {`"YT8+Yg=="`: "a?>b", `"!"`: fails},
	"sha256sum":  {`"abc"`: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
	"toJson":     {`.spec`: `{"a.b":7,"deep":{"x":"y"},"mode":"fast"}`, `.null`: "null", `list`: "[]"},
	"fromJson":   {`"[9007199254740993]" | first`: "9007199254740993", `"{"`: fails},
	"urlquery":   {`"a b&c/d"`: "a+b%26c%2Fd"},
	"pathEscape": {`"a b/c?"`: "a%20b%2Fc%3F"},

	"default":  {`"d" .blank`: "d", `"d" .null`: "d", `"d" .zero`: "d", `"d" .name`: "Web-1", `"d" .absent`: fails},
	"coalesce": {`.blank .none .count .name`: "3", `.blank`: fails},
	"ternary":  {`"a" "b" .yes`: "a", `"a" "b" .no`: "b", `"a" "b" "false"`: fails},
	"empty":    {`.none`: "true", `.spec`: "false"},
	"not":      {`.zero`: "true", `.name`: "false"},
	"dig":      {`"deep" "x" "d" .spec`: "y", `"deep" "z" "d" .spec`: "d", `"zero" "d" .`: "0", `"null" "x" "d" .`: "d"},
	"index":    {`.spec "a.b"`: "7", `. "zones" 1`: "west", `.zones 2`: fails, `.zones -1`: fails, `.spec "absent"`: fails},
	"hasKey":   {`. "null"`: "true", `.spec "absent"`: "false"},
	"len":      {`.zones`: "2", `.spec`: "3", `.name`: "5", `.count`: fails},
	"first":    {`.zones`: "east", `.none`: fails},
	"last":     {`.zones`: "west", `.name`: fails},
	"list":     {`1 "a" | toJson`: `[1,"a"]`, `1`: fails},
	"dict":     {`"a" 1 "b" .zones | toJson`: `{"a":1,"b":["east","west"]}`, `"a" | toJson`: fails},
	"has":      {`"west" .zones`: "true", `"wes" .zones`: "false", `"W" .name`: fails},

	"eq": {`.count 1 3`: "true", `.count 3.0`: "true", `.null nil`: "true", `.yes .no`: "false", `.count "3"`: fails},
	"ne": {`.count 3`: "false", `9007199254740993 9007199254740992.0`: "true", `.zones .zones`: fails},
	"lt": {`.ratio 2`: "true", `3 3`: "false", `"10" "9"`: "true", `.yes .no`: fails},
	"le": {`3 3`: "true", `4 3`: "false"},
	"gt": {`4 3`: "true", `3 3`: "false"},
	"ge": {`3 3`: "true", `2 3`: "false"},

	"add":     {`1 "2" .count`: "6", `9223372036854775807 1`: fails, `.name 1`: fails, `.ratio 1`: fails},
	"mul":     {`2 -3 4`: "-24", `4294967296 4294967296`: fails},
	"sub":     {`2 5`: "-3"},
	"div":     {`-7 2`: "-3", `1 0`: fails, `-9223372036854775808 -1`: fails},
	"mod":     {`-7 2`: "-1", `1 0`: fails},
	"min":     {`3 1 2`: "1"},
	"max":     {`1 3 2`: "3"},
	"add1":    {`.count`: "4"},
	"int":     {`.ratio`: "1", `1e30`: fails},
	"int64":   {`"-12"`: "-12"},
	"atoi":    {`"010"`: "10", `"ten"`: fails},
	"float64": {`"2.50"`: "2.5", `"NaN"`: fails},
}

func TestFunctions(t *testing.T) {
	for name := range functions {
		if len(functionCases[name]) == 0 {
			t.Errorf("%s has no cases", name)
		}
	}
	for name, cases := range functionCases {
		t.Run(name, func(t *testing.T) {
			for arguments, want := range cases {
				got, err := renderSample("{{ " + name + " " + arguments + " }}")
				if err != nil {
					got = fails
				}
				if got != want {
					t.Errorf("%s %s gives %q (%v), want %q", name, arguments, got, err, want)
				}
			}
		})
	}
}

func TestWhatDoesNotCompile(t *testing.T) {
	for source, word := range map[string]string{
		`{{ range .zones }}{{ end }}`:           "range",
		`{{ define "a" }}b{{ end }}`:            "define",
		`{{ block "a" . }}b{{ end }}`:           "block",
		`{{ template "template" }}`:             "call each other",
		`{{ if false }}{{ env "A" }}{{ end }}`:  "env",
		`{{ print (now).Year }}`:                "now",
		`{{ dig "a" (randAlpha 1) . }}`:         "randAlpha",
		`{{ call .name }}`:                      "call",
		`{{ $a }}`:                              "$a",
		`{{ .name`:                              "unclosed",
		strings.Repeat("a", MaxLength+1) + "{{": "4096",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%.50s: got %v, want an error with %q", source, err, word)
		}
	}
}

func TestNoFunctionHidesAnUnknownValue(t *testing.T) {
	for _, action := range []string{
		`.hidden.lost`, `.hidden.lost.deeper`, `dig "lost" "d" .hidden`, `dig "hidden" "lost" "x" "d" .`, `index .hidden "lost"`,
		`hasKey .hidden "lost"`, `toJson .`, `len .hidden`, `empty .hidden`, `default "d" .hidden | len`, `list .hidden | len`,
		`or .hidden 1 | len`, `if .hidden }}{{ end`, `with $h := .hidden }}{{ $h.lost }}{{ end`,
	} {
		if got, err := renderSample("{{ " + action + " }}"); !errors.As(err, new(value.Unknown)) {
			t.Errorf("%s gives %q (%v), want the unknown value", action, got, err)
		}
	}
}

// grammar makes well-typed templates from the part of the language that text/template shares.
// In each list, the choices that expand no further come first.
var grammar = map[rune]struct {
	leaves  int
	choices []string
}{
	'Ⓣ': {4, []string{"a ", " \n", "{{/* c */}}", "{{ $v }}", "ⓉⓉ", "ⓉⓉⓉ", "{{ Ⓐ }}", "{{- Ⓐ -}}", "{{ $v := Ⓢ }}Ⓣ", "{{ $v = Ⓢ }}Ⓣ",
		"{{ if Ⓐ }}Ⓣ{{ end }}Ⓣ", "{{ if Ⓑ }}Ⓣ{{ else if Ⓐ }}Ⓣ{{ else }}Ⓣ{{ end }}", "{{ if $v := Ⓢ }}Ⓣ{{ else }}Ⓣ{{ end }}",
		"{{ with Ⓐ }}{{ . }}Ⓣ{{ else with Ⓢ }}{{ . }}{{ else }}Ⓣ{{ end }}", "{{ with $.spec }}{{ .deep.x }}Ⓣ{{ end }}",
		"{{ with $.none }}Ⓣ{{ else }}{{ .name }}{{ end }}", "{{ if $.null }}Ⓣ{{ else }}Ⓣ{{ end }}"}},
	'Ⓐ': {2, []string{"$.ratio", "$.absent", "Ⓢ", "Ⓝ", "Ⓑ", "(and Ⓐ Ⓐ)", "(or Ⓐ Ⓐ Ⓐ)", "(Ⓐ | and Ⓐ)", "(Ⓐ | or Ⓐ)"}},
	'Ⓢ': {7, []string{"$v", "$.name", "$.blank", `"a&b"`, "`r`", "($.spec).deep.x", "(index $.zones 1)",
		"(print Ⓐ Ⓐ Ⓐ)", `(printf "%4s|%02d|%v" Ⓢ Ⓝ Ⓑ)`, "(Ⓢ | urlquery)", "(Ⓢ | print Ⓝ)"}},
	'Ⓝ': {7, []string{"$.count", "$.zero", "-2", "0x1E", "'e'", `(index $ "spec" "a.b")`, "(len $.spec)", "(len Ⓢ)"}},
	'Ⓑ': {3, []string{"$.yes", "$.no", "true", "(not Ⓐ)", "(eq Ⓢ Ⓢ Ⓢ)", "(eq Ⓑ Ⓑ)", "(ne Ⓝ Ⓝ)", "(lt Ⓢ Ⓢ)", "(le Ⓝ Ⓝ)", "(Ⓝ | gt Ⓝ)", "(ge Ⓢ Ⓢ)"}},
}

func expand(t *rapid.T, pattern string, depth int) string {
	var b strings.Builder
	for _, r := range pattern {
		rule, ok := grammar[r]
		switch {
		case !ok:
			b.WriteRune(r)
		case depth == 0:
			b.WriteString(rapid.SampledFrom(rule.choices[:rule.leaves]).Draw(t, "leaf"))
		default:
			// Counted from the end, since small numbers are drawn most.
			last := len(rule.choices) - 1
			b.WriteString(expand(t, rule.choices[last-rapid.IntRange(0, last).Draw(t, "choice")], depth-1))
		}
	}
	return b.String()
}

func TestRenderingAgreesWithTheStandardLibrary(t *testing.T) {
	rendered := 0
	fixture.Check(t, func(t *rapid.T) {
		for range 10 {
			source := expand(t, `{{ $v := "v" }}Ⓣ{{ $v }}{{ Ⓐ }}`, 3)
			var want strings.Builder
			wantErr := stdtemplate.Must(stdtemplate.New("").Option("missingkey=error").Parse(source)).Execute(&want, sampleData())
			got, err := renderSample(source)
			if (err != nil) != (wantErr != nil) || err == nil && got != want.String() {
				t.Fatalf("%s\ngives %q (%v), want %q (%v)", source, got, err, want.String(), wantErr)
			}
			if err == nil {
				rendered++
			}
		}
	})
	if rendered == 0 {
		t.Error("every template failed")
	}
}
