package condition

import (
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Written keeps what a v1alpha1.Scalar loses: which values of a spec are bare booleans, lists,
// null or empty text. It is by the values' paths.
type Written map[string]gjson.Result

// ReadWritten reads the JSON of the rules at a path.
func ReadWritten(spec []byte, at *field.Path) Written {
	w, root := Written{}, append(make([]byte, 0, 256), at.String()...)
	gjson.ParseBytes(spec).ForEach(func(key, part gjson.Result) bool {
		if key.Str != "params" {
			w.read(part, child(root, key.Str))
		}
		return true
	})
	return w
}

// child spells a path as field.Path does. That would allocate for each value of a spec, and few are kept.
func child(at []byte, name string) []byte { return append(append(at, '.'), name...) }

func (w Written) read(part gjson.Result, at []byte) {
	switch {
	case part.IsBool(), part.Type == gjson.Null, part.Raw == `""`, part.IsArray() && !part.Get("0").IsObject():
		w[string(at)] = part
	case part.IsArray():
		for i, item := range part.Array() {
			w.read(item, fmt.Appendf(at, "[%d]", i))
		}
	case part.IsObject():
		part.ForEach(func(key, entry gjson.Result) bool {
			w.read(entry, child(at, key.Str))
			return true
		})
	}
}

// Boolean reports whether the value at a path is a bare boolean.
func (w Written) Boolean(at *field.Path) bool { return len(w) > 0 && w[at.String()].IsBool() }

// Null reports whether the key at a path is there, and left empty.
func (w Written) Null(at *field.Path) bool { return len(w) > 0 && w[at.String()].Raw == "null" }

// EmptyText reports whether the value at a path is "".
func (w Written) EmptyText(at *field.Path) bool { return len(w) > 0 && w[at.String()].Raw == `""` }

// List returns the items of the value at a path, or nil unless it is a list.
func (w Written) List(at *field.Path) []gjson.Result {
	if len(w) == 0 || !w[at.String()].IsArray() {
		return nil
	}
	return append([]gjson.Result{}, w[at.String()].Array()...)
}
