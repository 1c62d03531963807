package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/text/yamlfile"
)

// decoded is one document of a stream, as JSON values.
type decoded struct {
	content any
	// repeated reports keys that are given twice. The last one has won, as it does in kubectl.
	repeated error
}

// decode splits YAML or JSON into documents. With an error, it returns those before the bad one.
func decode(file []byte) (documents []decoded, _ error) {
	text, err := yamlfile.Text(file)
	if err != nil {
		return nil, err
	}
	if documents, ok := decodeJSON(text); ok {
		return documents, nil
	}
	roots, syntaxErr := yamlfile.Documents(text)
	for _, root := range roots {
		d, err := decodeYAML(root)
		if err != nil {
			return documents, err
		}
		documents = append(documents, d)
	}
	return documents, syntaxErr
}

// decodeJSON reads a stream of values, as jq prints them, which is not YAML.
func decodeJSON(text []byte) (documents []decoded, ok bool) {
	for stream := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		if err := stream.Decode(&raw); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		var d decoded
		repeated, err := strictjson.UnmarshalStrict(raw, &d.content, strictjson.DisallowDuplicateFields)
		if err != nil {
			return nil, false
		}
		d.repeated = errors.Join(repeated...)
		documents = append(documents, d)
	}
}

func decodeYAML(root *yaml.Node) (d decoded, _ error) {
	if root.ShortTag() == "!!str" {
		return d, fmt.Errorf("line %d: expected an object with apiVersion and kind, found a string", root.Line)
	}
	if err := d.asKubectlReads(root); err != nil {
		return d, err
	}
	var content any
	if err := root.Decode(&content); err != nil {
		return d, err
	}
	text, err := json.Marshal(content)
	if err == nil {
		err = utiljson.Unmarshal(text, &d.content)
	}
	return d, err
}

// asKubectlReads gives nodes the meaning that they have to kubectl, and so to a gate: a bare "yes" is a
// boolean, a date and a key are text, and of a repeated key the last counts.
func (d *decoded) asKubectlReads(node *yaml.Node) error {
	for _, child := range node.Content {
		if err := d.asKubectlReads(child); err != nil {
			return err
		}
	}
	switch boolean, isBoolean := value.ReadBoolean(node.Value); {
	case node.Kind == yaml.MappingNode:
		return d.readKeys(node)
	case node.Kind != yaml.ScalarNode || node.Style != 0:
	case isBoolean:
		node.Tag, node.Value = "!!bool", strconv.FormatBool(boolean)
	case node.Tag == "!!timestamp":
		node.Tag = "!!str"
	}
	return nil
}

func (d *decoded) readKeys(mapping *yaml.Node) error {
	var kept []*yaml.Node
	places := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Style == 0 && strings.ContainsFunc(key.Value, isOddSpace) {
			// It looks like indentation, so the field that was meant would be absent without a word.
			return fmt.Errorf("line %d has a non-breaking space; replace it with an ordinary one", key.Line)
		}
		if key.Tag != "!!merge" {
			key.Tag = "!!str"
		}
		if at, repeated := places[key.Value]; repeated {
			d.repeated = errors.Join(d.repeated, fmt.Errorf("line %d: key %q already defined at line %d", key.Line, key.Value, kept[at].Line))
			kept[at+1] = pair[1]
			continue
		}
		places[key.Value], kept = len(kept), append(kept, pair...)
	}
	mapping.Content = kept
	return nil
}

func isOddSpace(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }
