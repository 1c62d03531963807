package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"gate.sh/controller/internal/actions/notify/message"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const (
	// requestTimeout is the least that Standard Webhooks recommends.
	requestTimeout = 15 * time.Second
	// secretLife spares the API server a read for each request.
	secretLife = 10 * time.Second
)

// result is what came of one attempt. Its message quotes no URL and nothing of the response.
type result struct {
	worked bool
	// reason is for the condition Ready. It is empty if the attempt says nothing of the notifier.
	reason, message string
	generation      int64
	retryAfter      time.Duration
}

// receiver is where one generation of a notifier sends to.
type receiver struct {
	opts      *Options
	namespace string
	settings  *settings

	destination *destination
	resolvedAt  time.Time
}

// destination has what may be secret.
type destination struct {
	url  *url.URL
	keys [][]byte
}

func (r *receiver) caller(fence func() error) outbound.Caller {
	return outbound.Caller{Namespace: r.namespace, Reach: r.opts.Reach(r.namespace), Fence: fence, NoRedirects: true}
}

func (r *receiver) failure(reason, text string) result {
	return result{reason: reason, message: text, generation: r.settings.generation}
}

// resolve reads the Secrets. It returns a destination, or else a failure.
func (r *receiver) resolve(ctx context.Context) (*destination, *result) {
	if r.destination != nil && time.Since(r.resolvedAt) < secretLife {
		return r.destination, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	to, err := r.readSecrets(ctx)
	r.destination, r.resolvedAt = to, time.Now()
	if _, isHeld := errors.AsType[evidence.Held](err); isHeld {
		return nil, new(r.failure("", err.Error()))
	} else if err != nil {
		return nil, new(r.failure(v1alpha1.ReasonSecretUnusable, err.Error()))
	}
	return to, nil
}

func (r *receiver) readSecrets(ctx context.Context) (_ *destination, err error) {
	s, to := r.settings, &destination{url: r.settings.url}
	if s.URLFrom != nil {
		to.url, err = r.opts.Outbound.SecretURL(ctx, r.namespace, s.URLFrom.SecretKeyRef)
	}
	if err != nil {
		return nil, fmt.Errorf("spec.urlFrom: %w", err)
	}
	if s.SigningKeyFrom == nil {
		return to, nil
	}
	text, err := r.opts.Outbound.SecretValue(ctx, r.namespace, s.SigningKeyFrom.SecretKeyRef, to.url)
	if err == nil {
		to.keys, err = message.ParseKeys(text)
	}
	if err != nil {
		return nil, fmt.Errorf("spec.signingKeyFrom: %w", err)
	}
	return to, nil
}

func (r *receiver) check(ctx context.Context) result {
	to, failure := r.resolve(ctx)
	if failure != nil {
		return *failure
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if refusal := r.opts.Outbound.Refusal(ctx, r.caller(nil), to.url); refusal != "" {
		return r.failure(v1alpha1.ReasonAddressRefused, refusal)
	}
	return result{worked: true, reason: v1alpha1.ReasonConfigured, message: "it is ready to send", generation: r.settings.generation}
}

// post is safe for concurrent use. The fence may be nil.
func (r *receiver) post(ctx context.Context, to *destination, events []*message.Event, fence func() error) result {
	m := message.New(r.settings.Format, events)
	response := r.opts.Outbound.Do(ctx, r.caller(fence), &evaluator.Request{
		Method: http.MethodPost, URL: to.url, Body: m.Body, Headers: m.Headers(to.keys, time.Now()), CABundle: r.settings.CABundle, Timeout: requestTimeout,
	})
	switch status := response.Status; {
	case status/100 == 2:
		return result{worked: true, reason: v1alpha1.ReasonDelivered, message: "the last delivery worked", generation: r.settings.generation}
	case response.Held, ctx.Err() != nil, fence != nil && fence() != nil:
		return r.failure("", response.Error)
	case response.AddressRefused:
		return r.failure(v1alpha1.ReasonAddressRefused, response.Error)
	case status == 0:
		return r.failure(v1alpha1.ReasonDeliveryFailed, "the last delivery failed: "+response.Error)
	}
	failure := r.failure(v1alpha1.ReasonDeliveryFailed, "the last delivery failed: the receiver answered "+describeStatus(response.Status))
	failure.retryAfter = response.RetryAfter
	return failure
}

func describeStatus(status int) string {
	text := fmt.Sprint(status, " ", http.StatusText(status))
	switch {
	case status/100 == 3:
		return text + "; redirects are not followed, so give the final URL"
	case status == http.StatusBadRequest, status == http.StatusUnsupportedMediaType:
		return text + "; check that it takes this spec.format"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusGone:
		return text + "; check that the URL, and the signing key if there is one, are still valid"
	}
	return text
}
