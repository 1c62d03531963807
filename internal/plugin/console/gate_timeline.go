package console

import (
	"slices"
	"strings"
	"time"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const eventsPerPage = 120

// timeline has a gate's records or, if there are none, its history.
type timeline struct {
	Records []record
	Pager   pager
	History []event
	// IsRefused means that the user may not read the records.
	IsRefused bool
}

type record struct {
	v1alpha1.GateRecordSpec
	Name      string
	IsCurrent bool
	// Happened has the newest first.
	Happened []event
	Found    []string
}

type event struct {
	Time                time.Time
	What, By, Message   string
	Verified, Automatic bool
}

func (v *visit) timelineOf(g *inspect.Gate) (t timeline) {
	var records []v1alpha1.GateRecord
	if g.Namespace != "" && g.HasRevision() {
		var end inspect.Mark
		records, end = v.Records(g)
		t.IsRefused, v.isLoading = end == inspect.MarkForbidden, v.isLoading || end == inspect.MarkLoading
	}
	records, t.Pager = paginate(v.Filter, records, eventsPerPage, func(r v1alpha1.GateRecord) int { return 4 + len(r.Spec.Events) })
	for _, stored := range records {
		t.Records = append(t.Records, recordOf(stored, g))
	}
	if t.Records != nil {
		return t
	}
	for _, e := range g.Status.History {
		t.History = append(t.History, event{
			Time: e.Time.Time, What: strings.TrimSpace(string(e.State) + " " + e.Revision), By: strings.Join(e.By, ", "), Verified: e.Verified, Message: e.Message,
		})
	}
	return t
}

func recordOf(stored v1alpha1.GateRecord, g *inspect.Gate) record {
	r := record{GateRecordSpec: stored.Spec, Name: stored.Name, IsCurrent: stored.Spec.Revision == g.Spec.Revision && stored.Spec.Gate.UID == string(g.UID)}
	for _, e := range slices.Backward(r.Events) {
		r.Happened = append(r.Happened, event{e.Time.Time, words(e.Type), e.By, e.Message, e.Verified, e.Automatic})
	}
	if r.Evidence != nil {
		r.Found = inspect.DescribeEvidence(&stored.Spec)
	}
	return r
}
