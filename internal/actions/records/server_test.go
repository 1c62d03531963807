package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// server is the part of an API server that has the records and the approvals of one namespace.
type server struct {
	mu        sync.Mutex
	records   map[string]*v1alpha1.GateRecord
	approvals []v1alpha1.GateApproval
	writes    int
	// failsAfter is how many more writes succeed, or -1 for all. With losesAnswers the failing ones are still stored.
	failsAfter                int
	losesAnswers, isOverQuota bool
}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer, code := s.answer(request), http.StatusOK
	if refusal, ok := answer.(*apierrors.StatusError); ok {
		refusal.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		answer, code = refusal.ErrStatus, int(refusal.ErrStatus.Code)
	}
	body, err := json.Marshal(answer)
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, err
}

func (s *server) answer(request *http.Request) any {
	if strings.HasSuffix(request.URL.Path, v1alpha1.GateApprovalResource) {
		return v1alpha1.GateApprovalList{Items: s.approvals}
	}
	if request.Method == http.MethodGet {
		selector, _ := labels.Parse(request.URL.Query().Get("labelSelector"))
		list := v1alpha1.GateRecordList{ListMeta: metav1.ListMeta{ResourceVersion: fmt.Sprint(s.writes + 1)}}
		for _, name := range slices.Sorted(maps.Keys(s.records)) {
			if r := s.records[name]; selector.Matches(labels.Set(r.Labels)) {
				list.Items = append(list.Items, *r)
			}
		}
		return list
	}
	switch {
	case s.isOverQuota && request.Method == http.MethodPost:
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("exceeded quota"))
	case s.failsAfter == 0 && s.losesAnswers:
		s.write(request)
		fallthrough
	case s.failsAfter == 0:
		return apierrors.NewInternalError(errors.New("a fault"))
	case s.failsAfter > 0:
		s.failsAfter--
	}
	return s.write(request)
}

func (s *server) write(request *http.Request) any {
	s.writes++
	if request.Method == http.MethodDelete {
		delete(s.records, path.Base(request.URL.Path))
		return metav1.Status{Status: metav1.StatusSuccess}
	}
	r := &v1alpha1.GateRecord{}
	if err := json.NewDecoder(request.Body).Decode(r); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	switch old := s.records[r.Name]; {
	case request.Method == http.MethodPost && old != nil:
		return apierrors.NewAlreadyExists(schema.GroupResource{}, r.Name)
	case request.Method == http.MethodPost:
		r.UID, r.CreationTimestamp = "record", metav1.NewTime(time.Now())
	case old == nil || old.ResourceVersion != r.ResourceVersion:
		return apierrors.NewConflict(schema.GroupResource{}, r.Name, errors.New("it has changed"))
	}
	if len(r.Spec.Events) > v1alpha1.MaxRecordEvents || r.Spec.Outcome == "" || r.Spec.Gate.UID == "" || r.Spec.UpdatedAt.IsZero() {
		panic(fmt.Sprintf("the CRD would refuse %+v", r.Spec))
	}
	r.ResourceVersion = fmt.Sprint(s.writes)
	s.records[r.Name] = r
	return r
}
