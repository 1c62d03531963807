package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Records are the series about GateRecords.
type Records struct {
	writes           *prometheus.CounterVec
	deleted, dropped prometheus.Counter
}

// Records takes a count of the gates whose records are behind, and by namespace of those whose records cannot be written.
func (m *Metrics) Records(count func() (behind int, failing map[string]int)) *Records {
	backlog := describe("gate_record_backlog", "Gates whose records have yet to be written, or checked after a start.")
	unrecorded := describe("gate_unrecorded_gates", "Gates whose records could not be written at the last try.", "namespace")
	m.Registry.MustRegister(atScrape(func(report report) {
		behind, failing := count()
		report(backlog, behind)
		for namespace, n := range failing {
			report(unrecorded, n, namespace)
		}
	}))
	return &Records{
		writes:  startAtZero(m.counters("gate_record_writes_total", "Creations and updates of GateRecords, by outcome.", "outcome"), WriteOK, WriteConflict, WriteError),
		deleted: m.counters("gate_records_deleted_total", "GateRecords that were deleted for being past a limit.").WithLabelValues(),
		dropped: m.counters("gate_record_changes_dropped_total", "Changes of gates that were given up before they reached a record.").WithLabelValues(),
	}
}

// Wrote records how one write has ended.
func (r *Records) Wrote(err error) {
	outcome := WriteError
	if err == nil {
		outcome = WriteOK
	} else if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		outcome = WriteConflict
	}
	r.writes.WithLabelValues(string(outcome)).Inc()
}

// Deleted counts one record.
func (r *Records) Deleted() { r.deleted.Inc() }

// Dropped counts one change.
func (r *Records) Dropped() { r.dropped.Inc() }
