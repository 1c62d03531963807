package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Calls say what becomes of external calls, and of queries. The zero value makes none.
type Calls struct {
	// Given stands in for the calls of these names, in every gate.
	Given map[string]evaluator.Response
	// Client, if set, makes the others.
	Client *outbound.Client
	// Answer, if set, answers the gates' queries. It may wait.
	Answer func(evaluator.Query) evaluator.Answer
}

// Call is an external call that a verdict rests on.
type Call struct {
	evaluator.Exchange
	// Given means that the response is a stand-in.
	Given bool
}

// check refuses a stand-in for a call that no gate has: mistyped, it would let the real call be made.
func (c Calls) check(gates []manifest.Gate) error {
	unused := maps.Clone(c.Given)
	for _, gate := range gates {
		for _, name := range gate.Program.CallNames() {
			delete(unused, name)
		}
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		errs = append(errs, fmt.Errorf("--external-result: no gate has a call named %q", name))
	}
	return errors.Join(errs...)
}

type sender = func(context.Context, outbound.Caller, *evaluator.Request) outbound.Result

// sender records the calls of one evaluation. They end with the run's context.
func (n *node) sender(ctx context.Context, calls Calls) sender {
	return func(_ context.Context, caller outbound.Caller, request *evaluator.Request) outbound.Result {
		call := n.call(ctx, caller, request, calls)
		n.Calls = append(n.Calls, call)
		return outbound.Result{Response: call.Response}
	}
}

// call makes a request, or stands in for it. A gate may be judged several times in a run, but makes each request once.
func (n *node) call(ctx context.Context, caller outbound.Caller, request *evaluator.Request, calls Calls) Call {
	if i := slices.IndexFunc(n.made, func(c Call) bool { return reflect.DeepEqual(c.Request, request) }); i >= 0 {
		return n.made[i]
	}
	call := Call{Exchange: evaluator.Exchange{Request: request}}
	call.Response, call.Given = calls.Given[request.Name]
	switch {
	case call.Given:
		body, keep := call.Response.Body, request.KeptBody()
		call.Response.Body, call.Response.Truncated = body[:min(len(body), keep)], len(body) > keep
	case calls.Client == nil:
		call.Response.NotMade = true
	default:
		call.Response = calls.Client.Do(ctx, caller, request).Response
	}
	n.made = append(n.made, call)
	return call
}

// Secrets finds the Secrets of tokenFrom in a world.
func Secrets(world World) func(context.Context, string, v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
	return func(ctx context.Context, _ string, ref v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
		found, err := world.Select(ctx, evaluator.Read{Kind: corev1.SchemeGroupVersion.WithKind("Secret"), Name: ref.Name}, ref.Namespace)
		switch {
		case err != nil:
			return nil, err
		case found.Problem != nil:
			return nil, errors.New(found.Problem.Message)
		case len(found.Objects) == 0:
			return nil, apierrors.NewNotFound(corev1.Resource("secrets"), ref.Name)
		}
		secret := &corev1.Secret{}
		if json.Unmarshal([]byte(found.Objects[0].JSON()), secret) != nil {
			// The decoder's own error could quote a value.
			return nil, errors.New("data must hold base64 text, and stringData plain text")
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		// A Secret from a file has not been through the API server, which does this.
		for key, text := range secret.StringData {
			secret.Data[key] = []byte(text)
		}
		return secret, nil
	}
}
