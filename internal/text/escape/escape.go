// Package escape keeps characters that a terminal would act on, such as controls and bidi marks, out of JSON,
// YAML and logs. What it writes decodes to the same text.
package escape

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode"
	"unicode/utf16"
)

const del = '\x7f'

// isMissed reports whether a character needs an escape that encoders may not give it. They see to those below the space.
func isMissed(r rune) bool { return r >= del && !unicode.IsPrint(r) }

// replaceMissed relies on all such characters being between double quotes.
func replaceMissed(encoded []byte, appendEscape func([]byte, rune) []byte) []byte {
	if !bytes.ContainsFunc(encoded, isMissed) {
		return encoded
	}
	var out []byte
	for _, r := range string(encoded) {
		if isMissed(r) {
			out = appendEscape(out, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out
}

// JSONWriter escapes the JSON that is written to it. Each write must end between characters.
type JSONWriter struct{ To io.Writer }

func (w JSONWriter) Write(encoded []byte) (int, error) {
	_, err := w.To.Write(replaceMissed(encoded, func(out []byte, r rune) []byte {
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
		return out
	}))
	if err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// TextAttr is the ReplaceAttr of a text log. That quotes a value for any such character but DEL, and always quotes bytes.
func TextAttr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return a
	}
	if text := a.Value.String(); strings.ContainsRune(text, del) {
		return slog.Any(a.Key, []byte(text))
	}
	return a
}
