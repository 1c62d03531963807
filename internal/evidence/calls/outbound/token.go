package outbound

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// TokenEnv lists the environment variables that may be tokens. It is a flag that adds to itself.
type TokenEnv []offer

type offer struct {
	text, name string
	hosts      Hosts
	namespaces []string // or any caller, if empty
}

// Set adds one NAME=host[,host][@namespace,...].
func (e *TokenEnv) Set(text string) error {
	name, rest, _ := strings.Cut(text, "=")
	hosts, namespaces, limited := strings.Cut(rest, "@")
	o := offer{text: text, name: name}
	if err := o.hosts.Set(hosts); err != nil {
		return err
	}
	if limited {
		o.namespaces = strings.Split(namespaces, ",")
	}
	badNamespace := func(namespace string) bool { return len(validation.IsDNS1123Label(namespace)) > 0 }
	if len(validation.IsCIdentifier(name)) > 0 || len(o.hosts) == 0 || slices.ContainsFunc(o.namespaces, badNamespace) {
		return errors.New("want NAME=host[,host][@namespace,...]")
	}
	*e = append(*e, o)
	return nil
}

func (e *TokenEnv) String() string {
	var texts []string
	for _, o := range *e {
		texts = append(texts, o.text)
	}
	return strings.Join(texts, " ")
}

// Type implements pflag.Value.
func (*TokenEnv) Type() string { return "offer" }

// authorization returns a request's header of that name, if any, and the parts of it that the tenant may not see.
func (c *Client) authorization(ctx context.Context, caller Caller, r *evaluator.Request) (header string, secrets []string, err error) {
	if ref := r.BasicAuthFrom; ref != nil {
		secrets, err = c.secretValues(ctx, caller.Namespace, r.URL, v1alpha1.SecretKeyRef{Namespace: ref.Namespace, Name: ref.Name}, "username", "password")
		if err != nil {
			return "", nil, secretFault("basicAuthFrom", err)
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(secrets[0] + ":" + secrets[1]))
		return "Basic " + encoded, []string{encoded}, nil
	}
	token, secrets, err := c.token(ctx, caller, r)
	if token == "" {
		return "", nil, err
	}
	return "Bearer " + token, secrets, nil
}

func secretFault(field string, err error) error {
	if held, ok := errors.AsType[evidence.Held](err); ok {
		return evidence.Held(field+": ") + held
	}
	return refusal(field + ": " + err.Error())
}

func (c *Client) token(ctx context.Context, caller Caller, r *evaluator.Request) (token string, secrets []string, err error) {
	for _, part := range r.Token {
		if part.Variable {
			part.Text, err = c.variable(caller, r, part.Text)
			if err != nil {
				return "", nil, err
			}
			secrets = append(secrets, part.Text)
		}
		token += part.Text
	}
	if r.TokenFrom != nil {
		secrets, err = c.secretValues(ctx, caller.Namespace, r.URL, *r.TokenFrom, r.TokenFrom.Key)
		if err != nil {
			return "", nil, secretFault("tokenFrom", err)
		}
		token = secrets[0]
	}
	token = strings.TrimSpace(token)
	if !httpguts.ValidHeaderFieldValue(token) {
		return "", nil, refusal("the token holds a line break or a control character")
	}
	return token, secrets, nil
}

func (c *Client) variable(caller Caller, r *evaluator.Request, name string) (string, error) {
	offered := slices.ContainsFunc(c.opts.TokenEnv, func(o offer) bool {
		return o.name == name && o.hosts.has(r.URL) && (o.namespaces == nil || slices.Contains(o.namespaces, caller.Namespace))
	})
	if !offered {
		// The name is left out, since it may be a piece of a literal token.
		return "", refusal("the token has a $variable that --external-token-env does not offer for this host and namespace")
	}
	text := strings.TrimSpace(c.opts.Getenv(name))
	if text == "" {
		return "", refusal("$" + name + " is offered, but not set in the environment")
	}
	return text, nil
}
