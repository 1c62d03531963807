// Package yamlfile reads the YAML files that people give the programs.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8.
func Text(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), file)
	if err != nil {
		return nil, errors.New("the text is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")
	}
	// Files that were joined keep their marks, which would become part of a key.
	return bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n")), nil
}

// onFirstLine matches a syntax error without a line: the parser leaves out the first.
var onFirstLine = regexp.MustCompile(`^(found|did not|could not|mapping|block) `)

// Documents returns the root of each document. With an error, it returns those before the bad one.
func Documents(text []byte) (roots []*yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return roots, errors.New("yaml: " + onFirstLine.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "line 1: $0"))
		}
		roots = append(roots, document.Content[0])
	}
}
