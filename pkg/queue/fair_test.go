package queue

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
)

// push reads a1 as an item of the namespace a.
func push(f *Fair[string], items string) {
	for item := range strings.FieldsSeq(items) {
		f.Push(item[:1], item)
	}
}

func popAll(f *Fair[string]) string {
	var items []string
	for _, item, ok := f.Pop(nil); ok; _, item, ok = f.Pop(nil) {
		items = append(items, item)
	}
	return strings.Join(items, " ")
}

func TestFair(t *testing.T) {
	notA := func(namespace string) bool { return namespace != "a" }
	for name, c := range map[string]struct {
		change func(*Fair[string])
		want   string
	}{
		"namespaces take turns, each with its oldest item": {func(*Fair[string]) {}, "a1 b1 c1 a2 b2 a3"},
		"a new namespace goes last":                        {func(f *Fair[string]) { f.Pop(nil); push(f, "d1") }, "b1 c1 a2 d1 b2 a3"},
		"a namespace that is not allowed keeps its place":  {func(f *Fair[string]) { f.Pop(notA) }, "a1 c1 b2 a2 a3"},
		"a penalty costs so many turns":                    {func(f *Fair[string]) { f.Penalize("a", 2) }, "b1 c1 b2 a1 a2 a3"},
		"fractions of a penalty add up":                    {func(f *Fair[string]) { f.Penalize("a", 0.5); f.Penalize("a", 0.5) }, "b1 c1 a1 b2 a2 a3"},
		"a penalty waits for the namespace's next item":    {func(f *Fair[string]) { f.Penalize("d", 1); push(f, "d1") }, "a1 b1 c1 a2 b2 d1 a3"},
		"removing an item costs its namespace no turn":     {func(f *Fair[string]) { f.Remove("a", "a2") }, "a1 b1 c1 a3 b2"},
		"a namespace that is emptied loses its place":      {func(f *Fair[string]) { f.Remove("c", "c1"); push(f, "d1 c2") }, "a1 b1 d1 c2 a2 b2 a3"},
		"removing what is not there changes nothing":       {func(f *Fair[string]) { f.Remove("a", "b1"); f.Remove("z", "z1") }, "a1 b1 c1 a2 b2 a3"},
		"the longest namespace loses its oldest item":      {func(f *Fair[string]) { push(f, "b3 b4"); f.DropFromLongest() }, "a1 b2 c1 a2 b3 a3 b4"},
	} {
		t.Run(name, func(t *testing.T) {
			var f Fair[string]
			push(&f, "a1 a2 a3 b1 b2 c1")
			c.change(&f)
			fixture.Equal(t, "order", popAll(&f), c.want)
			fixture.Equal(t, "what is left", f.Len()+f.Namespaces()+len(f.byName), 0)
		})
	}
}

func TestLimiter(t *testing.T) {
	for name, c := range map[string]struct {
		limiter Limiter[string]
		// A step is an item that comes, or a minus and the namespace that frees a slot.
		steps, want string
	}{
		"no more run than there are slots":            {Limiter[string]{Slots: 2, PerNamespace: 2}, "a1 b1 c1", "a1 b1"},
		"a namespace stops at its own bound":          {Limiter[string]{Slots: 4, PerNamespace: 2}, "a1 a2 a3 b1", "a1 a2 b1"},
		"a namespace may always have one slot":        {Limiter[string]{Slots: 1}, "a1 a2 -a", "a1 a2"},
		"a namespace with nothing running goes first": {Limiter[string]{Slots: 2, PerNamespace: 2}, "a1 a2 a3 b1 -a", "a1 a2 b1"},
		"the reserved slots are for such namespaces":  {Limiter[string]{Slots: 3, PerNamespace: 3, Reserved: 1}, "a1 a2 a3 b1", "a1 a2 b1"},
		"busy namespaces share the slots that free":   {Limiter[string]{Slots: 4, PerNamespace: 4}, "a1 a2 b1 b2 a3 a4 b3 -a -a", "a1 a2 b1 b2 a3 b3"},
	} {
		t.Run(name, func(t *testing.T) {
			var started []string
			for step := range strings.FieldsSeq(c.steps) {
				if namespace, done := strings.CutPrefix(step, "-"); done {
					c.limiter.Done(namespace)
				} else {
					push(&c.limiter.Waiting, step)
				}
				for _, item := range c.limiter.Start {
					started = append(started, item)
				}
			}
			fixture.Equal(t, "started", strings.Join(started, " "), c.want)
		})
	}
}

var someNamespace = rapid.SampledFrom([]string{"", "a", "b", "c"})

func TestFairLosesNothingAndSkipsNoTurn(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		var f Fair[int]
		pushed, items := 0, map[string][]int{}
		// overtakes counts the turns that the second namespace has had while the first has waited for one.
		overtakes, penalties := map[[2]string]int{}, map[string]int{}
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				namespace := someNamespace.Draw(t, "namespace")
				pushed++
				f.Push(namespace, pushed)
				items[namespace] = append(items[namespace], pushed)
			},
			"remove": func(t *rapid.T) {
				namespace, item := someNamespace.Draw(t, "namespace"), rapid.IntRange(0, pushed).Draw(t, "item")
				if got := f.Remove(namespace, item); got != slices.Contains(items[namespace], item) {
					t.Fatalf("Remove is %v with %v", got, items[namespace])
				}
				items[namespace] = slices.DeleteFunc(items[namespace], func(other int) bool { return other == item })
			},
			"penalize": func(t *rapid.T) {
				namespace := someNamespace.Draw(t, "namespace")
				f.Penalize(namespace, 1)
				penalties[namespace]++
			},
			"pop": func(t *rapid.T) {
				barred := rapid.SliceOfN(someNamespace, 0, 2).Draw(t, "barred")
				namespace, item, ok := f.Pop(func(namespace string) bool { return !slices.Contains(barred, namespace) })
				if ok {
					if slices.Contains(barred, namespace) || item != items[namespace][0] {
						t.Fatalf("got %d of %q from %v", item, namespace, items)
					}
					items[namespace] = items[namespace][1:]
				}
				for other, waiting := range items {
					if len(waiting) == 0 || slices.Contains(barred, other) {
						continue
					}
					if other != namespace {
						overtakes[[2]string{other, namespace}]++
					}
					if !ok || overtakes[[2]string{other, namespace}] > 1+penalties[other] {
						t.Fatalf("%q was passed over", other)
					}
				}
				for pair := range overtakes {
					if ok && pair[0] == namespace {
						delete(overtakes, pair)
					}
				}
			},
			"": func(t *rapid.T) {
				total := 0
				for _, waiting := range items {
					total += len(waiting)
				}
				for pair := range overtakes {
					if len(items[pair[0]]) == 0 {
						delete(overtakes, pair)
					}
				}
				if f.Len() != total || len(f.byName) != f.Namespaces() {
					t.Fatalf("%d items in %d namespaces, want %v", f.Len(), f.Namespaces(), items)
				}
			},
		})
	})
}

func TestALimiterKeepsItsBoundsAndWastesNoSlot(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		l := Limiter[int]{Slots: rapid.IntRange(1, 6).Draw(t, "slots"), PerNamespace: rapid.IntRange(1, 4).Draw(t, "each"), Reserved: rapid.IntRange(0, 2).Draw(t, "reserved")}
		waiting, running := map[string]int{}, map[string]int{}
		mayStart := func(namespace string, total int) bool {
			return total < l.Slots && running[namespace] == 0 || total < l.Slots-l.Reserved && running[namespace] < l.PerNamespace
		}
		for _, namespace := range rapid.SliceOfN(someNamespace, 20, 100).Draw(t, "steps") {
			if running[namespace] > 0 && rapid.Bool().Draw(t, "done") {
				l.Done(namespace)
				running[namespace]--
			} else {
				l.Waiting.Push(namespace, 0)
				waiting[namespace]++
			}
			for started := range l.Start {
				if !mayStart(started, l.Running()-1) {
					t.Fatalf("%q started beside %v", started, running)
				}
				waiting[started]--
				running[started]++
			}
			for other, n := range waiting {
				if n > 0 && mayStart(other, l.Running()) {
					t.Fatalf("%q waits beside %v", other, running)
				}
			}
		}
	})
}
