package console

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"gate.sh/controller/internal/inspect"
)

const (
	// clockTick is when an open page is rendered again although nothing has changed, for its times.
	clockTick = 5 * time.Second
	// loadWait is how long a page waits for a new watch, before it says that it is loading.
	loadWait = 500 * time.Millisecond
)

// screen makes the content of one kind of page.
type screen[Content any] struct {
	*Console
	name  string
	build func(*visit) (Content, error)
}

// live serves a page, or to an EventSource at the same address, each new version of that page.
func live[Content any](c *Console, name string, build func(*visit) (Content, error)) http.HandlerFunc {
	s := screen[Content]{c, name, build}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "text/event-stream" {
			s.stream(w, r)
		} else {
			s.serve(w, r, http.StatusOK)
		}
	}
}

func (s screen[Content]) render(r *http.Request) (html []byte, isLoading bool, err error) {
	s.fleet.Read(func(snapshot *inspect.Snapshot) {
		v := s.newVisit(r, s.name, snapshot)
		p := page[Content]{frame: v.frame}
		p.Content, err = s.build(v)
		if err == nil {
			html, err = p.render()
		}
		isLoading = v.isLoading
	})
	return html, isLoading, err
}

func (s screen[Content]) serve(w http.ResponseWriter, r *http.Request, code int) {
	s.fleet.Retry()
	s.user.forgetRefusals()
	html, err := s.renderLoaded(r)
	if err != nil {
		http.Error(w, "The page cannot be shown: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = w.Write(html) // which fails only if the browser has gone
}

func (s screen[Content]) renderLoaded(r *http.Request) ([]byte, error) {
	for timeout := time.After(loadWait); ; {
		changed := s.fleet.Changed()
		html, isLoading, err := s.render(r)
		if !isLoading {
			return html, err
		}
		select {
		case <-changed:
		case <-timeout:
			return html, err
		}
	}
}

func (s screen[Content]) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	var sent []byte
	for {
		changed, began := s.fleet.Changed(), time.Now()
		html, _, err := s.render(r)
		if err == nil && !bytes.Equal(html, sent) {
			sent = html
			_, err = fmt.Fprintf(w, "data: %s\n\n", bytes.ReplaceAll(html, []byte("\n"), []byte("\ndata: ")))
		} else if err == nil {
			_, err = fmt.Fprint(w, "event: unchanged\ndata:\n\n") // a page takes silence for a fault
		}
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return // the page says that it is out of date, and connects again
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(clockTick):
		case <-changed:
			time.Sleep(inspect.ChangePause - time.Since(began))
		}
	}
}
