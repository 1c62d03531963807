// Package promtext joins the parts of a rendered template into PromQL, so that what was printed stays a value.
package promtext

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"gate.sh/controller/internal/rules/value"
)

// MaxLength is the longest query.
const MaxLength = 8 << 10

var numberOrDuration = regexp.MustCompile(`^(-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(\d+(ms|[smhdwy]))+)$`)

var regexEscape = regexp.MustCompile(`(?s)\\(.)`)

// escapeDigits is how many digits follow each character that starts a numeric escape.
var escapeDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8, '0': 2, '1': 2, '2': 2, '3': 2}

// Builder follows just enough of PromQL's syntax to know where each part lands. The zero value is ready for use.
type Builder struct {
	text strings.Builder
	err  error
	// within is the quote of the string, or the # of the comment, that the text ends in. It is 0 outside.
	within byte
	// start is where that string's content begins, and regex whether it follows =~ or !~.
	start int
	regex bool
	// escaped means that the text ends in the backslash of an escape, and digits is how many more that wants.
	escaped bool
	digits  int
	// last is the latest character that is neither white space nor in a comment.
	last byte
}

// Write adds the template's own text, or what one of its actions has printed.
func (b *Builder) Write(part string, literal bool) {
	if b.err == nil && !literal {
		part, b.err = b.escape(part)
	}
	if b.err == nil && b.text.Len()+len(part) > MaxLength {
		b.err = fmt.Errorf("it is longer than %d bytes", MaxLength)
	}
	for i := 0; b.err == nil && i < len(part); i++ {
		b.text.WriteByte(part[i])
		b.follow(part[i])
	}
}

func (b *Builder) follow(c byte) {
	switch {
	case b.within == '#':
		if c == '\n' || c == '\r' {
			b.within = 0
		}
	case b.escaped:
		b.escaped, b.digits = false, escapeDigits[c]
	case b.within != 0:
		b.digits = max(0, b.digits-1)
		b.escaped = c == '\\' && b.within != '`'
		if c == b.within {
			b.within = 0
		}
	case c == '#':
		b.within = c
	case c == '"', c == '\'', c == '`':
		b.within, b.start, b.regex, b.last = c, b.text.Len(), b.last == '~', c
	case c > ' ':
		b.last = c
	}
}

func (b *Builder) escape(printed string) (_ string, err error) {
	sofar := b.text.String()
	switch content := sofar[b.start:]; {
	case b.within == '#':
		return strings.NewReplacer("\n", " ", "\r", " ").Replace(printed), nil
	case b.within == 0 && !numberOrDuration.MatchString(printed):
		return "", fmt.Errorf("it prints %s outside a string, where only a number or a duration may go", value.Quote(printed))
	case b.within == 0 && endsInWord(sofar) && strings.ContainsAny(printed, "+-"):
		return "", fmt.Errorf("it prints %s straight after a name or a number, where the sign would be an operator", value.Quote(printed))
	case b.within == 0:
		return printed, nil
	case b.escaped || b.digits > 0 || b.regex && endsInRegexEscape(content, b.within):
		return "", errors.New("it prints a value in the middle of an escape sequence")
	case b.regex:
		printed, err = quoteRegex(printed)
		if strings.Contains(content, "[") {
			printed = strings.ReplaceAll(printed, "-", `\-`) // inside brackets it would make a range
		}
	}
	if err != nil {
		return "", err
	}
	return quoteString(printed, b.within)
}

// quoteString returns the inside of a string with that quote.
func quoteString(text string, quote byte) (string, error) {
	quoted := strconv.Quote(text)
	switch quoted := quoted[1 : len(quoted)-1]; {
	case quote == '"':
		return quoted, nil
	case quote == '\'':
		return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted), nil
	case strings.Contains(text, "`"):
		return "", errors.New("it prints a backquote between backquotes: use double quotes")
	}
	return text, nil
}

// patternMark finds what the parser takes for a literal or an error, once dots and pluses are set aside.
var patternMark = regexp.MustCompile(`\*|\.[.+]|\(\?`)

// quoteRegex refuses what is plainly a pattern. As text it would match nothing, and an empty answer can open a gate.
// As a pattern it would let a value choose other series than the query's author meant.
func quoteRegex(text string) (string, error) {
	if regexp.QuoteMeta(regexEscape.ReplaceAllString(text, "$1")) == text {
		return text, nil // it is quoted already
	}
	// A version may have dots, and a plus.
	tree, err := syntax.Parse(strings.NewReplacer(".", "_", "+", "_").Replace(text), syntax.Perl)
	if patternMark.MatchString(text) || err == nil && (tree.Op != syntax.OpLiteral || strings.Contains(text, "[")) {
		return "", fmt.Errorf("it prints %s after =~ or !~, where a value matches only itself, and that is a pattern: write the pattern in the query, or pipe the value into regexQuoteMeta", value.Quote(text))
	}
	return regexp.QuoteMeta(text), nil
}

// endsInRegexEscape reports whether a string's content stands for an odd number of backslashes at its end.
func endsInRegexEscape(content string, quote byte) bool {
	backslashes := len(content) - len(strings.TrimRight(content, `\`))
	if quote != '`' {
		backslashes /= 2
	}
	return backslashes%2 == 1
}

func endsInWord(text string) bool {
	if text == "" {
		return false
	}
	c := text[len(text)-1]
	return c == '_' || c == '.' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Err says why the parts make no query.
func (b *Builder) Err() error { return b.err }

// String is the query, unless there is an error.
func (b *Builder) String() string { return b.text.String() }
