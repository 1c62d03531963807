package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// narrowing matches the keys without which a gate asks for less: a target takes more objects, say, or checks less of them.
var narrowing = regexp.MustCompile(`^spec\.(rules\.)?(targets\[\d+\]\.(selector\..*|validators.*)|guards(\[\d+\]\.repository)?|exceptions\[\d+\]\.name|override\.revision|consolidation\.for|(when|or|anyOf)\[\d+\]\.approval\..*|parameters\[\d+\]\.(enum|pattern))$`)

var takesBraces = regexp.MustCompile(`\]\.(ready|passed)$`)

// emptyKeys finds the keys of a spec that have no value. kubectl and the API server drop those without a word.
func emptyKeys(gate map[string]any) (errs []error, warnings []string) {
	uid, _, _ := unstructured.NestedString(gate, "metadata", "uid")
	var walk func(part any, at *field.Path)
	walk = func(part any, at *field.Path) {
		list, _ := part.([]any)
		for i, item := range list {
			walk(item, at.Index(i))
		}
		entries, _ := part.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			switch path := at.Child(key).String(); {
			case path == "spec.params", path == "spec.override" && entries[key] == nil:
			case entries[key] != nil:
				walk(entries[key], at.Child(key))
			case !narrowing.MatchString(path):
				warnings = append(warnings, path+": is left empty, and so ignored")
			case takesBraces.MatchString(path) && uid != "":
				warnings = append(warnings, path+": is stored empty, and counts, but kubectl apply would drop it: write "+key+": {}")
			case takesBraces.MatchString(path):
				errs = append(errs, fmt.Errorf("%s: is left empty, and kubectl apply would drop it: write %s: {}", path, key))
			default:
				errs = append(errs, fmt.Errorf("%s: is left empty, and would be dropped: give it a value, or remove it", path))
			}
		}
	}
	walk(gate["spec"], field.NewPath("spec"))
	return errs, warnings
}
