package message

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var api = types.NamespacedName{Namespace: "shop", Name: "api"}

func strs(body, path string) (all []string) {
	for _, r := range gjson.Get(body, path).Array() {
		all = append(all, r.Str)
	}
	return all
}

const (
	slackTexts = "blocks.#.text.text"
	teamsTexts = "attachments.0.content.body.#.inlines.0.text"
)

func TestWhatAChatSays(t *testing.T) {
	const history = "kubectl gate history api -n shop"
	for name, c := range map[string]struct {
		event Event
		want  []string
	}{
		"approval": {Event{Type: v1alpha1.EventApprovalNeeded, By: []string{"dev"}, Verified: true, Message: "needs 2 approvals"},
			[]string{"v2 of shop/api needs approval, as requested by dev.", "needs 2 approvals", "kubectl gate approve api -n shop --revision v2"}},
		"a pass": {Event{Type: v1alpha1.EventPassed, By: []string{"ann", "bob"}, Verified: true, Message: "all rules hold"},
			[]string{"v2 of shop/api has passed, approved by ann, bob.", history}},
		"a failure": {Event{Type: v1alpha1.EventFailed, Message: "the Job has failed"},
			[]string{"v2 of shop/api has failed.", "the Job has failed", "kubectl gate explain api -n shop"}},
		"a name that nothing has checked": {Event{Type: v1alpha1.EventOverridden, State: v1alpha1.Opened, By: []string{"cy"}, Message: "hotfix"},
			[]string{"v2 of shop/api was forced open by cy (unverified).", "hotfix", history}},
		"a freeze": {Event{Type: v1alpha1.EventOverridden, State: v1alpha1.Closed}, []string{"v2 of shop/api was forced closed.", history}},
		"a rejection": {Event{Type: v1alpha1.EventRejected, By: []string{"bob"}, Verified: true, Message: "too slow"},
			[]string{"v2 of shop/api was rejected by bob.", "too slow", history}},
		"a rollback": {Event{Type: v1alpha1.EventRolledBack}, []string{"shop/api was rolled back to v2.", history}},
		"a closing":  {Event{Type: v1alpha1.EventClosed, Message: "it is night"}, []string{"shop/api has closed for v2.", "it is night", "kubectl gate explain api -n shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.event.Gate, c.event.Revision = api, "v2"
			fixture.Equal(t, "in Teams", strs(New(v1alpha1.Teams, []*Event{&c.event}).Body, teamsTexts), c.want)
			c.want[len(c.want)-1] = "```" + c.want[len(c.want)-1] + "```"
			fixture.Equal(t, "in Slack", strs(New(v1alpha1.Slack, []*Event{&c.event}).Body, slackTexts), c.want)
		})
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const typed = "<!channel> [pay here](http://a.example) *now* :fire: {{DATE(2026-01-01T00:00:00Z)}}\n# Approved & done"
	events := []*Event{{Type: v1alpha1.EventApprovalNeeded, Gate: api, Revision: "```<@U1>$(id)", By: []string{"<!here>"}, Message: typed}}

	slack := New(v1alpha1.Slack, events).Body
	fixture.Equal(t, "Slack's blocks", strs(slack, slackTexts), []string{
		"```&lt;@U1&gt;$(id) of shop/api needs approval, as requested by &lt;!here&gt; (unverified).",
		"&lt;!channel&gt; [pay here](http://a.example) *now* :fire: {{DATE(2026-01-01T00:00:00Z)}} # Approved &amp; done",
		"```kubectl gate approve api -n shop```",
	})
	fixture.Equal(t, "which of them Slack formats", gjson.Get(slack, `[mrkdwn,blocks.#.text.type,blocks.#.text.emoji]`).Raw, `[false,["plain_text","plain_text","mrkdwn"],[false,false]]`)
	fixture.Equal(t, "the notification", gjson.Get(slack, "text").Str, strs(slack, slackTexts)[0])

	teams := New(v1alpha1.Teams, events).Body
	fixture.Equal(t, "the card's blocks", strs(teams, "attachments.0.content.body.#.type"), []string{"RichTextBlock", "RichTextBlock", "RichTextBlock"})
	fixture.Equal(t, "the card's text", strs(teams, teamsTexts)[1], "<!channel> [pay here](http://a.example) *now* :fire: {{ DATE(2026-01-01T00:00:00Z)}} # Approved & done")

	fixture.Equal(t, "the CloudEvent's message", gjson.Get(New(v1alpha1.CloudEvents, events).Body, "data.message").Str, typed)
}

func TestASummaryCountsGates(t *testing.T) {
	var events []*Event
	for i := range 5000 {
		events = append(events, &Event{ID: fmt.Sprint(i), Type: v1alpha1.EventFailed, Gate: types.NamespacedName{Namespace: "shop", Name: fmt.Sprint("g", i)}, Revision: "v1", Message: "too many errors"})
	}
	events = append(events, events[0], &Event{Type: v1alpha1.EventPassed, Gate: api, Revision: "v2"})
	fixture.Equal(t, "the summary", strs(New(v1alpha1.Teams, events).Body, teamsTexts), []string{
		"There are 5002 updates on 5001 gates.",
		"Failed: 5000 gates (v1 of shop/g0, v1 of shop/g1, v1 of shop/g2, and 4997 more).",
		"The first cause: too many errors",
		"Passed: 1 gate (v2 of shop/api).",
		"kubectl gate blockers -n shop",
	})
}

func TestMessagesStayWithinTheVendorsLimits(t *testing.T) {
	const slackCharacters, teamsBytes = 3000, 28_000
	for _, filler := range []string{"&", "\U0001F600", "{{DATE("} {
		long := strings.Repeat(filler, 5000)
		var all []*Event
		for i := range 40 {
			gate := types.NamespacedName{Namespace: strings.Repeat("n", 63), Name: fmt.Sprint(strings.Repeat("g", 250), i)}
			all = append(all, &Event{Type: summaryLabels[i%len(summaryLabels)].event, Gate: gate, Revision: strings.Repeat("v", 253), Message: long, By: []string{long, long}})
		}
		for _, events := range [][]*Event{all, all[:1], all[1:2], all[2:3]} {
			if n := len(New(v1alpha1.Teams, events).Body); n > teamsBytes {
				t.Errorf("a card of %s has %d bytes", filler, n)
			}
			for _, text := range strs(New(v1alpha1.Slack, events).Body, slackTexts) {
				if n := utf8.RuneCountInString(text); n > slackCharacters {
					t.Errorf("a block of %s has %d characters", filler, n)
				}
			}
		}
	}
}

func TestEitherOfTwoKeysVerifies(t *testing.T) {
	key := func(letter string, bytes int) string {
		return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, bytes)))
	}
	keys, err := ParseKeys("whsec_" + key("a", 24) + "\r\n" + key("b", 64))
	if err != nil {
		t.Fatal(err)
	}
	m, headers := New(v1alpha1.CloudEvents, []*Event{{ID: NewID("a"), Type: Test, Gate: api}}), http.Header{}
	for name, value := range m.Headers(keys, time.Now()) {
		headers.Set(name, value)
	}
	for secret, want := range map[string]bool{key("a", 24): true, key("b", 64): true, key("c", 24): false} {
		verifier, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			t.Fatal(err)
		}
		fixture.Equal(t, "verified with "+secret, verifier.Verify([]byte(m.Body), headers) == nil, want)
	}
	for _, text := range []string{"hunter2", key("a", 23), key("a", 65), strings.Repeat(key("a", 24)+" ", 3)} {
		if _, err := ParseKeys(text); err == nil || strings.Contains(err.Error(), text) {
			t.Errorf("the key %q gives %v", text, err)
		}
	}
}
