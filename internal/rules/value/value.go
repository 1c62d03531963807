// Package value has what every kind of rule shares: decoded JSON read as text, unknown values,
// budgets, and making users' text safe to put in a message.
package value

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns the text of a scalar. Numbers never use an exponent.
func Text(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

// Type names the JSON type of v: map, list, string, number, bool or null.
func Type(v any) string {
	switch v.(type) {
	case map[string]any:
		return "map"
	case []any:
		return "list"
	case string, Truncated:
		return "string"
	case int64, float64:
		return "number"
	case bool:
		return "bool"
	}
	return "null"
}

// Describe shows a found value in a message.
func Describe(v any) string {
	if v == nil {
		return "nothing"
	}
	if text, ok := Text(v); ok {
		return Quote(text)
	}
	return "a " + Type(v)
}

// Quote clips and quotes text.
func Quote(text string) string {
	return strconv.Quote(Clip(text, 64))
}

// Clip cuts text to about limit bytes, between characters.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "..."
}

// Line clips text and replaces what a terminal or a log would act on, so that it stays one line.
func Line(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~': // nearly all, and much quicker to tell
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, Clip(text, limit))
}
