package promql

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// How long a Secret is kept, and a failure to read it.
const (
	secretLife = 10 * time.Second
	faultLife  = time.Second
)

// ReadSecret is as outbound.Options.Secret.
type ReadSecret = func(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (*corev1.Secret, error)

// CacheSecrets spares the API server a request for each query.
func CacheSecrets(read ReadSecret) ReadSecret {
	type result struct {
		secret *corev1.Secret
		err    error
	}
	kept := cache.NewExpiring()
	return func(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
		if r, ok := kept.Get(ref); ok {
			return r.(result).secret, r.(result).err
		}
		secret, err := read(ctx, namespace, ref)
		if err == nil {
			kept.Set(ref, result{secret: secret}, secretLife)
		} else if ctx.Err() == nil {
			kept.Set(ref, result{err: err}, faultLife)
		}
		return secret, err
	}
}
