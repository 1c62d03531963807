package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Stored is one write to etcd.
type Stored struct {
	// Key is as "/registry/pods/shop/api".
	Key string
	// Value is JSON for a custom resource, protobuf for a built-in kind, and empty for a deletion.
	Value []byte
}

// WatchStore reports every write from now on, in order. It reads etcd, so it misses nothing when the API server
// restarts. wait returns once ctx has ended or the watch has broken.
func (c *Cluster) WatchStore(ctx context.Context, report func(Stored)) (wait func() error, _ error) {
	// From the key "\x00" to the end "\x00" is etcd's way to say all.
	const allKeys = `{"create_request": {"key": "AA==", "range_end": "AA=="}}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3", "watch").String(), strings.NewReader(allKeys))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return nil, fmt.Errorf("watch etcd: %w", err)
	}
	ended := make(chan error, 1)
	go func() {
		defer response.Body.Close()
		err := readWrites(json.NewDecoder(response.Body), report)
		if ctx.Err() != nil {
			err = nil
		}
		ended <- err
	}()
	return func() error { return <-ended }, nil
}

func readWrites(stream *json.Decoder, report func(Stored)) error {
	for {
		var message struct {
			Result *struct {
				Canceled bool
				Events   []struct{ KV struct{ Key, Value []byte } }
			}
		}
		if err := stream.Decode(&message); err != nil {
			return fmt.Errorf("watch etcd: %w", err)
		}
		if message.Result == nil || message.Result.Canceled {
			return fmt.Errorf("etcd has ended the watch: %+v", message.Result)
		}
		for _, event := range message.Result.Events {
			report(Stored{string(event.KV.Key), event.KV.Value})
		}
	}
}
