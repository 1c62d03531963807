package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheReceiverPrintsOneSafeLine(t *testing.T) {
	var printed strings.Builder
	receiver := newReceiver(&printed)
	defer receiver.Close()
	receiver.Config.Handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader("a\n\x1b[2Jb")))
	if got := printed.String(); strings.Count(got, "\n") != 3 || strings.Contains(got, "\x1b") || !strings.HasSuffix(got, "[2Jb\n") {
		t.Errorf("it printed %q", got)
	}
}
