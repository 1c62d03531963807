package evaluator

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
)

func liveBytes() int {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestSizeCoversWhatAProgramKeeps(t *testing.T) {
	times := func(n int, entry string) string { return strings.Repeat(entry+",", n) }
	conditions := func(condition string) string { return onPods("{when: [" + times(16, "{"+condition+"}") + "]}") }
	pattern := func(text string) string { return conditions("field: spec.text, negate: true, regex: '" + text + "'") }
	expressions := func(text string) string { return onPods(times(4, "{cel: '"+text+"'}")) }
	var labels []string
	for i := range 500 {
		labels = append(labels, fmt.Sprintf("k%d: v", i))
	}
	pod := pods(`spec: {text: a, items: [1]}`)
	for name, c := range map[string]struct {
		spec string
		// close means that the size is also at most three times the truth.
		close bool
	}{
		"repeats":              {pattern(`[a-z]{1000}[0-9]{1000}[a-f]{1000}-1`), true},
		"optional repeats":     {pattern(`[a-z]{0,1000}(b|cd){0,500}`), true},
		"an anchored class":    {pattern(`^\pL{200}$`), true},
		"anchored choices":     {pattern(`^(\pL|\pN|\pP){50}$`), false},
		"folded letters":       {pattern(`(?i)^` + strings.Repeat("k?s?", 100) + `$`), false},
		"a name":               {pattern(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`), false},
		"a long path":          {conditions("field: " + strings.Repeat("a.", 250) + "a, exists: true"), true},
		"a long list":          {conditions("field: spec.text, in: '" + times(2000, "1") + "1', valueType: quantity"), false},
		"a list of templates":  {conditions("field: spec.text, in: [" + times(100, "'{{.}}'") + "]"), false},
		"many actions":         {conditions("field: '" + strings.Repeat("{{.a}}", 600) + "', exists: true"), true},
		"many arguments":       {conditions("field: '{{list" + strings.Repeat(" 1", 2000) + "}}', exists: true"), true},
		"nested pipelines":     {conditions("field: '{{list" + strings.Repeat(" ($)", 1000) + "}}', exists: true"), true},
		"schedules":            {conditions(`cron: "* * * * *", duration: 1h, timeZone: Europe/Paris`), false},
		"a short expression":   {expressions("has(object.spec)"), true},
		"a list in CEL":        {expressions("[" + times(500, "object") + "].size() > 0"), true},
		"comprehensions":       {expressions("[" + times(200, "[1].all(a,a>0)") + "].size() > 0"), true},
		"many labels":          {"targets: [{selector: {apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {" + strings.Join(labels, ",") + "}}}}]", false},
		"long pointers":        {onPods(times(16, "{jsonPointer: {pointer: "+strings.Repeat("/", 1000)+", value: a}}")), false},
		"params that are read": {onPods("{when: [{field: gate.spec.params.a, exists: true}]}") + ", params: {a: [" + times(5000, "{}") + "]}", false},
	} {
		spec, in := fixture.JSON("{"+c.spec+"}"), Input{Gate: gateWith(c.spec), Now: noon, Selections: []Selection{pod}}
		Compile(spec).Evaluate(in) // for what all programs share
		before := liveBytes()
		p := Compile(spec)
		p.Evaluate(in)
		kept := liveBytes() - before
		if p.Err() != nil || kept > p.Size() || c.close && p.Size() > 3*kept {
			t.Errorf("%s: keeps %d bytes, and its size is %d (%v)", name, kept, p.Size(), p.Err())
		}
		t.Logf("%s: %d bytes, and a size of %.2f times that", name, kept, float64(p.Size())/float64(kept))
		runtime.KeepAlive(in)
		runtime.KeepAlive(spec)
	}
}

func TestRegularExpressionsAreNotBuiltUntilTheyAreUsed(t *testing.T) {
	spec := fixture.JSON("{" + onPods("{when: ["+strings.Repeat(`{field: a, regex: "[a-z]{1000}[0-9]{1000}"},`, 32)+"]}") + "}")
	var p *Program
	// Building allocates well over the size. Parsing takes up to a third, as the race detector empties pools at random.
	if used := bytesAllocatedBy(func() { p = Compile(spec) }); int(used) > p.Size() {
		t.Errorf("compiling allocated %d of %d bytes", used, p.Size())
	}
}
