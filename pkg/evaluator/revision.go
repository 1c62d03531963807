package evaluator

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const revisionForm = "use up to 255 letters, digits and -_.:@+/, starting with a letter or a digit"

// readRevision reads the revision apart, since status names it and an override may be for it, whatever the rules.
func readRevision(specJSON []byte) (string, error) {
	switch written := gjson.GetBytes(specJSON, "revision"); {
	case written.Type == gjson.Null:
		return "", nil
	case written.Type != gjson.String:
		return "", errors.New("spec.revision: must be text: put it in quotes, or YAML reads 1.10 as the number 1.1")
	case !v1alpha1.Revision(written.Str).Valid():
		return "", fmt.Errorf("spec.revision: %s is not a revision: %s", value.Quote(written.Str), revisionForm)
	default:
		return written.Str, nil
	}
}

func (p *Program) compileRevision(spec *v1alpha1.GateSpec, at *field.Path) (err error) {
	if spec.AllowRollback == nil {
		return nil
	}
	at = at.Child("allowRollback", "for")
	p.rollback, err = duration(spec.AllowRollback.For, 0, at)
	if err == nil && p.rollback < minInterval {
		return invalid(at, "must be at least 1s")
	}
	return err
}
