package escape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// YAML encodes a value by its JSON tags.
func YAML(v any) ([]byte, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var plain any
	if err := utiljson.Unmarshal(text, &plain); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(withQuotes(plain)), encoder.Close()); err != nil {
		return nil, err
	}
	return replaceMissed(out.Bytes(), func(out []byte, r rune) []byte {
		if r > 0xffff {
			return fmt.Appendf(out, `\U%08X`, r)
		}
		return fmt.Appendf(out, `\u%04X`, r)
	}), nil
}

// quoted is a string in double quotes, the only style of YAML that has escapes.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

func withQuotes(v any) any {
	switch v := v.(type) {
	case string:
		// The encoder also garbles a block that starts with white space, and leaves the merge key bare.
		if strings.ContainsFunc(v, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.TrimLeft(v, " \n") != v || v == "<<" {
			return quoted(v)
		}
	case []any:
		for i := range v {
			v[i] = withQuotes(v[i])
		}
	case map[string]any:
		fields := make(map[any]any, len(v))
		for key, item := range v {
			fields[withQuotes(key)] = withQuotes(item)
		}
		return fields
	}
	return v
}
