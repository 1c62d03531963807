// Package webhook turns a bad gate or class away when it is applied, instead of leaving its status to tell.
package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"runtime"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// maxReview has room for two of the largest objects that the API server takes.
const maxReview = 7 << 20

// Peers returns the gates that a gate in namespace may compare itself with.
type Peers func(ctx context.Context, namespace string, read evaluator.Read) []*object.Object

// World returns what a gate in namespace may be told about its targets.
type World func(namespace string) warnings.World

// Cluster is what a review may look at.
type Cluster struct {
	Peers Peers
	World World
	// Class returns a GateClass as it is stored and compiled, or nils.
	Class func(name string) (*object.Object, *evaluator.Class)
}

// Handler serves /validate, which goes by the object alone, and /validate/<token>, which looks at the cluster
// too. A review says whatever its sender likes, so only the token tells the API server from a tenant's Pod.
func Handler(token Token, cluster Cluster) http.Handler {
	stranger := reviewer(Cluster{
		Peers: func(context.Context, string, evaluator.Read) []*object.Object { return nil },
		World: func(string) warnings.World { return unknownWorld{} },
	})
	apiServer := reviewer(cluster)
	mux := http.NewServeMux()
	mux.Handle("POST /validate", stranger)
	mux.HandleFunc("POST /validate/{token}", func(w http.ResponseWriter, r *http.Request) {
		if token.is(r.PathValue("token")) {
			apiServer(w, r)
		} else {
			stranger(w, r) // as it is while a new token is on its way to the file
		}
	})
	return mux
}

func reviewer(cluster Cluster) http.HandlerFunc {
	// Compiling is the one costly part, and must leave processors for the gates.
	turns := make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReview)).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "want an AdmissionReview", http.StatusBadRequest)
			return
		}
		judge := &judge{Cluster: cluster, ctx: r.Context(), turns: turns}
		validate := judge.gate
		if review.Request.Kind.Kind == v1alpha1.GateClassKind {
			validate = judge.class
		}
		response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if next, err := object.Parse(review.Request.Object.Raw); err == nil { // or it is a deletion
			old, _ := object.Parse(review.Request.OldObject.Raw)
			response.Warnings, err = validate(next, old)
			if err != nil {
				response.Allowed = false
				response.Result = &metav1.Status{Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: value.Line(err.Error(), 2048)}
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
	}
}
