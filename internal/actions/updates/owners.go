package updates

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// changedBy names a manager other than ours that has a field, and has written the object since a time. It is "" if there is none.
func changedBy(object *unstructured.Unstructured, field fieldpath.Path, since time.Time) string {
	created := object.GetCreationTimestamp()
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == v1alpha1.WriterAccount || entry.Time == nil || entry.FieldsV1 == nil || entry.Time.Equal(&created) || entry.Time.Unix() < since.Unix() {
			continue
		}
		var fields map[string]any
		if text, _ := entry.FieldsV1.MarshalJSON(); json.Unmarshal(text, &fields) == nil && has(fields, object.Object, field) {
			return value.Quote(entry.Manager)
		}
	}
	return ""
}

// has follows a path through an object, and through one manager's set of its fields.
func has(fields map[string]any, found any, path fieldpath.Path) bool {
	for _, step := range path {
		found, _ = fieldpath.Path{step}.Get(found, &value.Budget{Limit: 1 << 30})
		next, isListed := fields["f:"+step.Key].(map[string]any)
		if step.Kind != fieldpath.ByKey {
			next, isListed = itemFields(fields, found)
		}
		if !isListed {
			return false
		} else if len(next) == 0 {
			break // the manager has all that is below
		}
		fields = next
	}
	return true
}

// itemFields finds a list's item, which the set names by the values of its keys.
func itemFields(fields map[string]any, item any) (map[string]any, bool) {
	entries, _ := item.(map[string]any)
	for name, below := range fields {
		var keys map[string]any
		if text, isItem := strings.CutPrefix(name, "k:"); !isItem || json.Unmarshal([]byte(text), &keys) != nil {
			continue
		}
		maps.DeleteFunc(keys, func(key string, want any) bool {
			a, _ := value.Text(want)
			b, _ := value.Text(entries[key])
			return a == b
		})
		if set, ok := below.(map[string]any); ok && len(keys) == 0 {
			return set, true
		}
	}
	return nil, false
}
