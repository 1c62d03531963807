package message

import (
	"path"
	"strings"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// cloudEvent is in the structured mode of CloudEvents 1.0.
type cloudEvent struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject,omitempty"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            eventData `json:"data"`
}

type eventData struct {
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	Revision  string         `json:"revision"`
	State     v1alpha1.State `json:"state"`
	Reason    string         `json:"reason"`
	Message   string         `json:"message"`
	By        []string       `json:"by"`
	Verified  bool           `json:"verified"`
}

func asCloudEvent(e *Event) cloudEvent {
	resource, source := v1alpha1.ResourceFor(e.Gate.Namespace), "/apis/"+v1alpha1.GroupVersion.String()
	if e.Type == Test {
		resource = v1alpha1.NotifierResourceFor(e.Gate.Namespace)
	}
	if e.Gate.Namespace != "" {
		source += "/namespaces/" + e.Gate.Namespace
	}
	return cloudEvent{
		SpecVersion: "1.0", ID: e.ID, Source: path.Join(source, resource.Resource, e.Gate.Name), Type: "sh.gate." + strings.ToLower(string(e.Type)),
		Subject: e.Revision, Time: e.Time.UTC(), DataContentType: "application/json",
		Data: eventData{e.Gate.Namespace, e.Gate.Name, e.Revision, e.State, e.Reason, e.Message, append([]string{}, e.By...), e.Verified},
	}
}
