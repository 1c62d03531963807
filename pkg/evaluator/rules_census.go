package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// maxCensuses bounds the fields that one spec tests with unique: each costs a list of a whole kind.
const maxCensuses = 8

// Holder is an object and its value of a field.
type Holder struct {
	Value string
	Key   types.NamespacedName
}

// Census says which objects have which values of one field. It never changes.
type Census struct {
	holders []Holder // sorted
}

// NewCensus takes over a list of holders.
func NewCensus(holders []Holder) *Census {
	slices.SortFunc(holders, compareHolders)
	return &Census{slices.Compact(holders)}
}

// Equal reports whether two censuses, which may be nil, say the same.
func (c *Census) Equal(other *Census) bool {
	return c == other || c != nil && other != nil && slices.Equal(c.holders, other.holders)
}

func compareHolders(a, b Holder) int {
	return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
}

// other names the first holder of a value besides self, or returns "".
func (c *Census) other(text string, self types.NamespacedName, perNamespace bool) string {
	from := Holder{Value: text}
	if perNamespace {
		from.Key.Namespace = self.Namespace
	}
	at, _ := slices.BinarySearchFunc(c.holders, from, compareHolders)
	for _, h := range c.holders[at:] {
		if h.Value != text || perNamespace && h.Key.Namespace != self.Namespace {
			break
		}
		if h.Key != self {
			return strings.TrimPrefix(h.Key.String(), "/")
		}
	}
	return ""
}

// Holder returns an object's entry in the census of r.Field, if it has one.
func (r Read) Holder(o *object.Object) (Holder, bool) {
	content, err := o.Decode()
	if err != nil {
		return Holder{}, false
	}
	found, _ := r.path.Get(content, &value.Budget{Limit: math.MaxInt32})
	text, ok := value.Text(found)
	return Holder{text, o.Key()}, ok && text != ""
}

// uniqueness is one use of the unique operator.
type uniqueness struct {
	read         int
	perNamespace bool
	// The object that may have the value is the one being judged, else the target's, else (-1) the gate.
	ofSubject bool
	target    int
}

func (c *compilation) addGateCensus(path fieldpath.Path, perNamespace bool) (int, error) {
	if !path.Under("metadata") && !path.Under("spec") && !path.Under("status") {
		return 0, errors.New("unique works on a field of the gate, of a selected object, or under targets.<Name>.object")
	}
	c.noteLabels(path)
	return c.addCensus(-1, false, path, perNamespace)
}

func (c *compilation) addCensus(target int, ofSubject bool, path fieldpath.Path, perNamespace bool) (int, error) {
	read := Read{Kind: ownKind, Depth: Content, Field: path.String(), path: path, everywhere: !perNamespace}
	if target >= 0 {
		read.Kind, read.Namespace = c.reads[target].Kind, c.reads[target].Namespace
	}
	at := slices.IndexFunc(c.reads, func(r Read) bool {
		return r.Field == read.Field && r.Kind == read.Kind && r.everywhere == read.everywhere && r.Namespace == read.Namespace
	})
	if at < 0 {
		at = len(c.reads)
		if at-len(c.targets) >= maxCensuses {
			return 0, fmt.Errorf("a gate may test %d different fields with unique", maxCensuses)
		}
		c.reads = append(c.reads, read)
	}
	c.uniques, c.pacing.Periodic = append(c.uniques, uniqueness{at, perNamespace, ofSubject, target}), true
	return len(c.uniques) - 1, nil
}

// takeCensuses notes the holds on censuses, and makes those that were given as objects.
func (e *evaluation) takeCensuses() {
	for i := len(e.targets); i < len(e.reads); i++ {
		if e.reads[i].Field == "" {
			e.censuses = append(e.censuses, censusResult{}) // that of whenFailed keeps its place
			continue
		}
		s := e.in.Selections[i]
		taken := censusResult{census: s.Census}
		if s.Problem != nil {
			taken = censusResult{problem: e.noteProblem(s.Problem)}
		} else if s.Census == nil {
			var holders []Holder
			for _, o := range s.Objects {
				if h, ok := e.reads[i].Holder(o); ok {
					holders = append(holders, h)
				}
			}
			taken.census = NewCensus(holders)
		}
		e.censuses = append(e.censuses, taken)
	}
}

type censusResult struct {
	census  *Census // or else
	problem value.Unknown
}

func (e *evaluation) census(id int) censusResult {
	return e.censuses[e.uniques[id].read-len(e.targets)]
}

// duplicate decides the unique operator. subject is nil at the level of the gate.
func (e *evaluation) duplicate(id int, text string, subject *object.Object) (string, error) {
	u, taken, self := e.uniques[id], e.census(id), e.in.Gate
	if taken.census == nil {
		return "", taken.problem
	}
	if u.ofSubject {
		self = subject
	} else if u.target >= 0 {
		self = e.results[u.target].object
	}
	return taken.census.other(text, self.Key(), u.perNamespace), nil
}

// ownKind stands for the kind of the gate, which a spec does not know.
var ownKind = v1alpha1.GroupVersion.WithKind("")
