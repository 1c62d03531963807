package plugin

import (
	"encoding/json"
	"fmt"
	"io"

	"gate.sh/controller/internal/text/escape"
)

func checkStructuredFormat(format string) error {
	if format != "" && format != "json" && format != "yaml" {
		return fmt.Errorf("--output must be json or yaml, not %q", format)
	}
	return nil
}

// printStructured is the only way to -o json and -o yaml.
func printStructured(w io.Writer, format string, v any) error {
	if format == "json" {
		encoder := json.NewEncoder(escape.JSONWriter{To: w})
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(v)
	}
	data, err := escape.YAML(v)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// asList is a List, so that the output can be read again as input.
func asList(items any) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}
