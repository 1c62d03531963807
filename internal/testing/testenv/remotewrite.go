package testenv

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

// Write sends a series by remote write, with one value every 15s from one time to another. Those may be up to
// half an hour ago, which is how a test gives Prometheus a past.
func (p *Prometheus) Write(ctx context.Context, labels map[string]string, value float64, from, to time.Time) error {
	field := func(message []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
	}
	var series []byte
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		series = field(series, 1, field(field(nil, 1, []byte(name)), 2, []byte(labels[name])))
	}
	for at := from; !at.After(to); at = at.Add(15 * time.Second) {
		sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(value))
		series = field(series, 2, protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(at.UnixMilli())))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL()+"/api/v1/write", bytes.NewReader(snappy.Encode(nil, field(nil, 1, series))))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/x-protobuf"}, "Content-Encoding": {"snappy"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("remote write: %s: %s", response.Status, body)
	}
	return nil
}
