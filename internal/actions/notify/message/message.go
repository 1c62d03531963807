// Package message turns events into the requests that receivers take. It does no I/O.
package message

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Test is the type of the event that kubectl gate notify asks for.
const Test v1alpha1.EventType = "Test"

// Event is one thing that has happened to a gate.
type Event struct {
	// ID is the same each time that the event is sent.
	ID   string
	Type v1alpha1.EventType
	Time time.Time
	// Gate has no namespace for a ClusterGate. For a test, it is the notifier.
	Gate                      types.NamespacedName
	State                     v1alpha1.State
	Revision, Reason, Message string
	// By is who was behind it, and Verified means that a policy has checked that.
	By       []string
	Verified bool
}

// NewID has no dot, which a signature could mistake for the end of the ID.
func NewID(parts ...string) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // any strings can be encoded
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// Message is the body of one request.
type Message struct{ ID, ContentType, Body string }

// New takes one event, or for a chat any number, which then become a summary.
func New(format v1alpha1.Format, events []*Event) Message {
	m := Message{ID: events[0].ID, ContentType: "application/json"}
	text := describe(events[0])
	if len(events) > 1 {
		ids := make([]string, len(events))
		for i, event := range events {
			ids[i] = event.ID
		}
		m.ID, text = NewID(ids...), summarize(events)
	}
	var body []byte
	// None of these has anything that JSON lacks.
	switch format {
	case v1alpha1.Slack:
		body, _ = json.Marshal(forSlack(text))
	case v1alpha1.Teams:
		body, _ = json.Marshal(forTeams(text))
	default:
		m.ContentType = "application/cloudevents+json; charset=utf-8"
		body, _ = json.Marshal(asCloudEvent(events[0]))
	}
	m.Body = string(body)
	return m
}
