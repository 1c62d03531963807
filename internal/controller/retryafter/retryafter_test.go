package retryafter

import (
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
)

func TestAPauseCoversOneResourceInAllNamespaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := scripted.New()
		config := api.Config()
		config.Wrap(new(Pauses).Wrap)
		send := func(method, path string) error {
			client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
			if err != nil {
				t.Fatal(err)
			}
			return client.Verb(method).AbsPath(path).MaxRetries(0).Do(t.Context()).Error()
		}
		lift := api.Throttle("", 5)
		_ = send("GET", "/api/v1/namespaces/a/configmaps")
		lift()
		fixture.Pass(2 * time.Second)
		seconds, _ := apierrors.SuggestsClientDelay(send("GET", "/api/v1/namespaces/b/configmaps"))
		fixture.Equal(t, "seconds left", seconds, 3)
		_ = send("GET", "/api/v1/configmaps")
		_ = send("GET", "/api/v1/namespaces/a/secrets")
		_ = send("PATCH", "/api/v1/namespaces/a/configmaps/x/status")
		fixture.Pass(3 * time.Second)
		_ = send("GET", "/api/v1/namespaces/c/configmaps")
		fixture.Equal(t, "requests", api.Requests(""), []string{"list configmaps a", "list secrets a", "patch configmaps a/x", "list configmaps c"})
	})
}

func TestResourceOf(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v1": "v1", "/api/v1/namespaces": "v1/namespaces", "/api/v1/namespaces/a": "v1/namespaces",
		"/api/v1/namespaces/apis/secrets/x":                    "v1/secrets",
		"/apis/gate.sh/v1alpha1/namespaces/api/gates/g/status": "gate.sh/v1alpha1/gates",
		"/proxy/apis/gate.sh/v1alpha1/clustergates/g/status":   "gate.sh/v1alpha1/clustergates",
	} {
		fixture.Equal(t, path, resourceOf(path), want)
	}
}
