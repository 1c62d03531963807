package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"gate.sh/controller/internal/testing/fixture"
)

func TestExceptRewritesTheList(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	const standing, ended = `{"namespace":"bank","until":"2027-01-04T14:00:00+01:00"}`, `{"namespace":"old","until":"2027-01-04T12:00:00Z"}`
	const made = `{"namespace":"shop","name":"api","until":"2027-01-04T13:00:00Z","reason":"outage"}`
	for name, c := range map[string]struct {
		options     exceptOptions
		found, want string
	}{
		"others stay as they are written": {exceptOptions{workload: "shop/api", lasts: time.Hour, reason: "outage"}, ended + "," + standing, "[" + standing + "," + made + "]"},
		"a second takes the first's place": {
			exceptOptions{workload: "shop/api", lasts: time.Hour, reason: "outage"}, `{"namespace":"shop","name":"api","until":"2027-02-01T00:00:00Z"}`, "[" + made + "]"},
		"the last one ends":    {exceptOptions{workload: "shop/api", end: true}, made, "null"},
		"there is none to end": {exceptOptions{workload: "shop", end: true}, made, "has no exception for shop"},
		"the list is full":     {exceptOptions{workload: "shop", lasts: time.Hour, reason: "a"}, strings.Repeat(standing+",", 31) + standing, "has 32 exceptions, which is the limit"},
		"no workload":          {exceptOptions{lasts: time.Hour, reason: "a"}, "", "must be NAMESPACE/NAME"},
		"a kind in between":    {exceptOptions{workload: "shop/deployment/api", lasts: time.Hour, reason: "a"}, "", "must be NAMESPACE/NAME"},
		"an empty name":        {exceptOptions{workload: "shop/", lasts: time.Hour, reason: "a"}, "", "must be NAMESPACE/NAME"},
		"no end":               {exceptOptions{workload: "shop", reason: "a"}, "", "--for is required"},
		"no reason":            {exceptOptions{workload: "shop", lasts: time.Hour}, "", "--reason is required"},
	} {
		gate := &unstructured.Unstructured{}
		if err := gate.UnmarshalJSON(fixture.JSON(`{kind: ClusterGate, spec: {exceptions: [` + c.found + `]}}`)); err != nil {
			t.Fatal(err)
		}
		var next []json.RawMessage
		exception, err := c.options.exception(now)
		if err == nil {
			next, err = c.options.next(gate, exception, now)
		}
		got, _ := json.Marshal(next)
		if err != nil {
			got = fmt.Append(nil, err)
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
