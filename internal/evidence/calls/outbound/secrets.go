package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// SecretValue reads one key of a Secret that may be used for a URL. Its error is fit for a status.
func (c *Client) SecretValue(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef, to *url.URL) (string, error) {
	values, err := c.secretValues(ctx, namespace, to, ref, ref.Key)
	if err != nil {
		return "", err
	}
	return values[0], nil
}

// SecretURL reads a URL from a Secret that lists its host. Its error is fit for a status.
func (c *Client) SecretURL(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (*url.URL, error) {
	secret, err := c.readSecret(ctx, namespace, ref)
	if err != nil {
		return nil, err
	}
	// Without the annotation, nothing is told of the Secret's contents.
	if secret.Annotations[v1alpha1.AllowedHostsAnnotation] == "" {
		return nil, errHostNotListed
	}
	text, err := valueOf(secret, ref.Key)
	if err != nil {
		return nil, err
	}
	u, err := evaluator.ParseURL(text)
	if err != nil {
		return nil, errors.New("the Secret's value is not an http or https URL")
	}
	return u, checkHost(secret, u)
}

func (c *Client) secretValues(ctx context.Context, namespace string, to *url.URL, ref v1alpha1.SecretKeyRef, keys ...string) (values []string, _ error) {
	secret, err := c.readSecret(ctx, namespace, ref)
	if err == nil {
		err = checkHost(secret, to)
	}
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		text, err := valueOf(secret, key)
		if err != nil {
			return nil, err
		}
		values = append(values, text)
	}
	return values, nil
}

func (c *Client) readSecret(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
	ref.Namespace = cmp.Or(ref.Namespace, namespace)
	switch {
	case ref.Namespace == "":
		return nil, errors.New("a ClusterGate needs secretKeyRef.namespace")
	case namespace != "" && ref.Namespace != namespace:
		return nil, errors.New("a Gate can use only Secrets in its own namespace")
	case c.opts.Secret == nil:
		return nil, errors.New("no Secrets are available")
	}
	return c.opts.Secret(ctx, namespace, ref)
}

var errHostNotListed = errors.New("the Secret's " + v1alpha1.AllowedHostsAnnotation + " annotation is not a list of hosts that has this one")

func checkHost(secret *corev1.Secret, to *url.URL) error {
	var hosts Hosts
	if hosts.Set(secret.Annotations[v1alpha1.AllowedHostsAnnotation]) != nil || !hosts.has(to) {
		return errHostNotListed
	}
	return nil
}

func valueOf(secret *corev1.Secret, key string) (string, error) {
	text := strings.TrimSpace(string(secret.Data[key]))
	if text == "" {
		return "", fmt.Errorf("the Secret has nothing under the key %s", key)
	}
	return text, nil
}
