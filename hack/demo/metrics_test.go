package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/pkg/evaluator"
)

func TestTheGuidesGatesStandWithoutTheirQueries(t *testing.T) {
	for file, kept := range map[string]string{"verified.yaml": "consolidation", "europe.yaml": "approval"} {
		text, err := os.ReadFile(filepath.Join("..", "..", standin.Folder, file))
		if err != nil {
			t.Fatal(err)
		}
		var gate struct{ Spec json.RawMessage }
		if err := yaml.Unmarshal([]byte(withoutQueries(string(text))), &gate); err != nil {
			t.Fatal(err)
		}
		if err := evaluator.Compile(gate.Spec).Err(); err != nil {
			t.Errorf("%s: %v", file, err)
		}
		if spec := string(gate.Spec); strings.Contains(spec, "promql") || !strings.Contains(spec, kept) {
			t.Errorf("%s: want %s and no promql in %s", file, kept, spec)
		}
	}
}
