package object

import (
	"slices"
	"strings"
	"testing"
)

func TestPackingRoundTripsAndIsRepeatable(t *testing.T) {
	for _, parts := range [][]string{{"{}"}, {common, "é\x00"}, {strings.Repeat("long ", 300_000), common}, {"{", `"a":1`, "}"}} {
		text := strings.Join(parts, "")
		packed := pack(parts)
		if string(unpack(nil, packed)) != text || pack([]string{text}) != packed {
			t.Errorf("%.40q does not survive packing", text)
		}
	}
}

func TestAResponseIsTheSameAsItsEvent(t *testing.T) {
	const text = `{"metadata":{"name":"a"},"spec":{}}`
	event, _ := Parse([]byte(text))
	if response, _ := Parse([]byte(text + "\n")); !response.Same(event) {
		t.Errorf("%q differs from %q", response.JSON(), event.JSON())
	}
}

func TestPeekLendsTheWholeTextAndNoMore(t *testing.T) {
	long, short := `{"metadata":{"name":"a"},"spec":"`+strings.Repeat("x", 10_000)+`"}`, `{"metadata":{"name":"b"}}`
	for _, text := range []string{short, long, short} {
		o, _ := Parse([]byte(text))
		bare, _ := ParseMetadata([]byte(text))
		var seen []string
		o.Peek(func(outer string) {
			bare.Peek(func(inner string) { seen = append(seen, strings.Clone(inner)) })
			seen = append(seen, strings.Clone(outer))
		})
		if !slices.Equal(seen, []string{"", text}) {
			t.Errorf("got %.60q for %.60q", seen, text)
		}
	}
}
