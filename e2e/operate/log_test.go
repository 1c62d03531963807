package operate

import (
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestTheLogEscapesWhatATerminalActsOn(t *testing.T) {
	for format, want := range map[string][]string{"json": {`"a\u009b\u202eb"`, `"a\u007fb"`}, "text": {`"[a\u009b\u202eb]"`, `"[a\x7fb]"`}} {
		t.Run(format, func(t *testing.T) {
			s := Isolated(t)
			c := s.Start(s.Proxy(), "--log-format="+format)
			for name, by := range map[string]string{"bidi": `a\u009b\u202eb`, "delete": `a\u007fb`} {
				s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `}, spec: {when: [{dayOfWeek: {weekday: true}}], override: {state: Closed}}}`)
				s.RunKubectl("patch", "gate", name, "--type=json", `-p=[{"op":"add","path":"/spec/override/by","value":{"username":"`+by+`"}},{"op":"add","path":"/spec/override/reason","value":"marker-`+name+`"}]`)
				Eventually(t, func() error { return Expect(strings.Contains(c.Logs(), "marker-"+name), "not logged:\n%s", c.Logs()) })
			}
			AssertContains(t, c.Logs(), want...)
			AssertEqual(t, "a raw character", strings.ContainsAny(c.Logs(), "\x7f\u009b\u202e"), false)
		})
	}
}
