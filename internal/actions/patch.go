package actions

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gate.sh/controller/internal/rules/value"
)

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// IsOutdated reports whether a write has failed because its object has changed or gone. The API server has no reason
// of its own for a failed test in a patch: it gives the general words for a 422, where all else names its cause.
func IsOutdated(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) && strings.HasPrefix(err.Error(), "the server rejected our request")
}

// Describe is for a status. It leaves out an error that is not the API server's answer, which could name addresses,
// and the value that an answer calls invalid, which can be the whole object.
func Describe(err error) string {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return "the API server is not answering"
	}
	if details := answer.ErrStatus.Details; details != nil && len(details.Causes) > 0 && details.Causes[0].Field != "" {
		cause := details.Causes[0]
		parts := strings.Split(cause.Message, ": ")
		return cause.Field + " is invalid: " + value.Clip(parts[len(parts)-1], 200)
	}
	return answer.Error()
}
