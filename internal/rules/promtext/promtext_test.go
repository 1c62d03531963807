package promtext

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
)

// build prints a value in the place of each %.
func build(query, printed string) (string, error) {
	var b Builder
	for i, literal := range strings.Split(query, "%") {
		if i > 0 {
			b.Write(printed, false)
		}
		b.Write(literal, true)
	}
	return b.String(), b.Err()
}

func TestWhatIsPrintedStaysAValue(t *testing.T) {
	const outside, midEscape, pattern = "outside a string", "middle of an escape", "is a pattern"
	for _, c := range []struct{ query, printed, want string }{
		{`a{b="%"}`, `x"} or up{c="`, `a{b="x\"} or up{c=\""}`},
		{`a{b="%"}`, "\\\n", `a{b="\\\n"}`},
		{`a{b="%", c=~"%", d!="%", e!~ "%"}`, `1.2`, `a{b="1.2", c=~"1\\.2", d!="1.2", e!~ "1\\.2"}`},
		{"a{b=~ # why\n\"%\"}", `.`, "a{b=~ # why\n\"\\\\.\"}"},
		{`a{b=~"x\"|%"}`, `a+b`, `a{b=~"x\"|a\\+b"}`},
		{`a{b=~"%"}`, `web-.*`, pattern},
		{`a{b=~"%"}`, `(?i)web`, pattern},
		{`a{b=~"%"}`, `web-(?!canary)`, pattern},
		{`a{b=~"%"}`, `web-.....`, pattern},
		{`a{b!~"%"}`, `web-.+`, pattern},
		{`a{b=~"%"}`, `*-web`, pattern},
		{`a{b=~"%"}`, `web|cart`, pattern},
		{`a{b=~"%"}`, `web-[0-9]`, pattern},
		{`a{b=~"%"}`, `web-\d`, pattern},
		{`a{b=~"%"}`, `^web$`, pattern},
		{`a{b="%"}`, `web-.*`, `a{b="web-.*"}`},
		{`a{b=~"%"}`, `/users/{id}`, `a{b=~"/users/\\{id\\}"}`},
		{`a{b=~"%"}`, `a\|b\.\*`, `a{b=~"a\\|b\\.\\*"}`},
		{`a{b=~"[%]"}`, `a-z`, `a{b=~"[a\\-z]"}`},
		{`a{b="~", c="%"}`, `.`, `a{b="~", c="."}`},
		{`rate(a[%])`, `1h30m`, `rate(a[1h30m])`},
		{`a > %`, `-1.5e-3`, `a > -1.5e-3`},
		{`a > %`, `1 or up`, outside},
		{`a > %`, "1\n", outside},
		{`a > %`, ``, outside},
		{`%`, `up`, outside},
		{`a{b='%'}`, `x'} or "\`, `a{b='x\'} or "\\'}`},
		{`a{b=~'"%'}`, `1.2`, `a{b=~'"1\\.2'}`},
		{"a{b=`%`}", `x"\`, "a{b=`x\"\\`}"},
		{"a{b=`%`}", "x`", "a backquote"},
		{"a{b=`\\`, c=%}", `"x"`, outside},
		{"a # \"\n> %", `x`, outside},
		{`a # "%"`, "\nor\rup", `a # " or up"`},
		{"a{b=~`%`}", `1.2`, "a{b=~`1\\.2`}"},
		{"a{b=~`\\%`}", `d`, midEscape},
		{`http_%_total`, `-1`, "the sign would be an operator"},
		{`a{b="\%"}`, `"`, midEscape},
		{`a{b="\x2%"}`, `2`, midEscape},
		{`a{b=~"\\%"}`, `d`, midEscape},
		{`a{b=~"\\\\%"}`, `d`, `a{b=~"\\\\d"}`},
		{`a{b="%"}`, strings.Repeat("x", MaxLength), "longer than"},
	} {
		got, err := build(c.query, c.printed)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && got != c.want {
			t.Errorf("%s with %.20q: got %s (%v), want %s", c.query, c.printed, got, err, c.want)
		}
	}
}

// PromQL's strings and regular expressions are Go's.
func TestAPrintedValueMatchesItselfAlone(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a1-.*|()[]{}^$\\\"'`#\n é")))
		printed, other := text.Draw(t, "printed"), text.Draw(t, "other")
		for operator, written := range map[string]string{"=": printed, "=~": regexp.QuoteMeta(printed)} {
			query, err := build(operator+`"%"`, written)
			content, unquoteErr := strconv.Unquote(strings.TrimPrefix(query, operator))
			if err != nil || unquoteErr != nil {
				t.Fatalf("%s: %v, %v", query, err, unquoteErr)
			}
			matches := func(s string) bool { return s == content }
			if operator == "=~" {
				matches = regexp.MustCompile(`^(?s:` + content + `)$`).MatchString
			}
			if !matches(printed) || other != printed && matches(other) {
				t.Fatalf("%s does not match %q alone", query, printed)
			}
		}
	})
}
