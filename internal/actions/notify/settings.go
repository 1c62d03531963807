package notify

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// settings are one generation of a notifier's spec, checked. They never change.
type settings struct {
	v1alpha1.NotifierSpec
	generation int64
	// url is nil if it is in a Secret.
	url               *url.URL
	gates, namespaces labels.Selector
}

// compile takes the JSON of a spec. Its error names the field.
func compile(specJSON string, namespace string, generation int64) (_ *settings, err error) {
	if specJSON == "null" || len(specJSON) > maxSpecBytes {
		return nil, fmt.Errorf("spec: is larger than %d KiB", maxSpecBytes>>10)
	}
	s := &settings{generation: generation}
	if err := json.Unmarshal([]byte(specJSON), &s.NotifierSpec); err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	var gatesErr, namespacesErr error
	s.gates, gatesErr = selector("gateSelector", s.GateSelector)
	s.namespaces, namespacesErr = selector("namespaceSelector", s.NamespaceSelector)
	if err := cmp.Or(gatesErr, namespacesErr, checkRef("urlFrom", s.URLFrom, namespace), checkRef("signingKeyFrom", s.SigningKeyFrom, namespace)); err != nil {
		return nil, err
	}
	if s.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(s.CABundle)) {
		return nil, errors.New("spec.caBundle: has no certificate in PEM")
	}
	if s.URLFrom == nil {
		s.url, err = evaluator.ParseURL(s.URL)
	}
	if err != nil {
		return nil, errors.New("spec.url: is not an http or https URL")
	}
	return s, nil
}

func selector(field string, written *metav1.LabelSelector) (labels.Selector, error) {
	compiled, err := metav1.LabelSelectorAsSelector(cmp.Or(written, &metav1.LabelSelector{}))
	if err != nil {
		return nil, fmt.Errorf("spec.%s: %w", field, err)
	}
	return compiled, nil
}

func checkRef(field string, source *v1alpha1.SecretSource, namespace string) error {
	switch {
	case source == nil:
	case namespace == "" && source.SecretKeyRef.Namespace == "":
		return fmt.Errorf("spec.%s.secretKeyRef.namespace: is required in a ClusterGateNotifier", field)
	case namespace != "" && cmp.Or(source.SecretKeyRef.Namespace, namespace) != namespace:
		return fmt.Errorf("spec.%s.secretKeyRef.namespace: a GateNotifier can use only the Secrets of its own namespace", field)
	}
	return nil
}

func (s *settings) wants(event v1alpha1.EventType) bool {
	return slices.Contains(s.Events, event) || len(s.Events) == 0 && !event.IsOfState()
}

// mayHaveWanted reports whether a history has dropped an event that could be for this notifier, and that is not before a time.
func (s *settings) mayHaveWanted(dropped v1alpha1.DroppedEvents, since time.Time) bool {
	wantsState := slices.ContainsFunc(s.Events, v1alpha1.EventType.IsOfState)
	wantsOther := len(s.Events) == 0 || slices.ContainsFunc(s.Events, func(event v1alpha1.EventType) bool { return !event.IsOfState() })
	return wantsState && !dropped.State.Get().Before(since) || wantsOther && !dropped.Other.Get().Before(since)
}

func (s *settings) isChat() bool { return s.Format == v1alpha1.Slack || s.Format == v1alpha1.Teams }
