package enforce

import (
	"net/http"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

func TestWaitingPodsCauseNoCalls(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), "--release-pods", CallsToLoopback)
	endpoint := s.Endpoint(Answer(http.StatusOK, ""))
	s.Gate("healthy", Calling(endpoint.Call("health", "/"))).WaitOpened()
	s.Outlast(time.Second) // past the least time between two calls
	calls := len(endpoint.Received())
	var released []string
	for range 3 {
		s.Apply(pod("name: "+MarkerName(), "gate.sh/healthy"))
		released = append(released, "")
		waitPods(s, released...)
	}
	endpoint.AssertCount(calls)
}
