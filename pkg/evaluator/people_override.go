package evaluator

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// override is spec.override, or its then.
type override struct {
	path   string
	state  v1alpha1.State
	reason string
	until  time.Time
	// by is empty if it names nobody. Otherwise hash tells it from others, and stays when it is moved to then.
	by, hash string
	// elsewhere means that it is for another revision, and allRevisions that it names none.
	elsewhere, allRevisions bool
}

func newOverride(state v1alpha1.State, reason string, until *v1alpha1.Time, by *v1alpha1.User, revision v1alpha1.Revision) override {
	o := override{state: state, reason: reason, until: until.Get(), allRevisions: revision == ""}
	if until != nil && o.until.IsZero() {
		o.until = o.until.Add(time.Second) // long past, rather than never
	}
	if by != nil {
		o.by, o.hash = by.Username, hash(state, reason, o.until.UTC(), by.Username, revision)
	}
	return o
}

// readOverrides reads the override apart, since it outranks even a spec that cannot be decoded.
func readOverrides(specJSON []byte, revision string) ([]override, error) {
	raw := gjson.GetBytes(specJSON, "override")
	if raw.Type == gjson.Null {
		return nil, nil
	}
	var o v1alpha1.Override
	switch unknown, err := strictjson.UnmarshalStrict([]byte(raw.Raw), &o, strictjson.DisallowUnknownFields); {
	case err != nil:
		return nil, fmt.Errorf("spec.override: %w", err)
	case o.State != v1alpha1.Opened && o.State != v1alpha1.Closed:
		return nil, errors.New("spec.override.state: must be Opened or Closed")
	case o.Then != nil && o.Then.State != v1alpha1.Closed:
		return nil, errors.New("spec.override.then.state: must be Closed")
	case len(unknown) > 0 && o.State == v1alpha1.Opened:
		return nil, unknownField("spec.override", unknown[0]) // it may narrow the opening
	}
	if o.State == v1alpha1.Closed {
		o.Revision = "" // it is ignored
	}
	all := []override{newOverride(o.State, o.Reason, o.Until, o.By, o.Revision)}
	all[0].path, all[0].elsewhere = "spec.override", o.Revision != "" && string(o.Revision) != revision
	if then := o.Then; then != nil {
		all = append(all, newOverride(then.State, then.Reason, then.Until, then.By, ""))
		all[1].path = "spec.override.then"
	}
	return all, nil
}

func (e *evaluation) overrideInForce() *override {
	for i := range e.overrides {
		if o := &e.overrides[i]; !o.elsewhere && (o.until.IsZero() || e.in.Now.Before(o.until)) {
			return o
		}
	}
	return nil
}

func (e *evaluation) applyOverride() {
	o, v := e.overrideInForce(), &e.verdict
	if o == nil {
		return
	}
	message := strings.ToLower(string(o.state)) + " by hand"
	if !o.until.IsZero() {
		message += " until " + o.until.UTC().Format(time.RFC3339)
	}
	if o.reason != "" {
		message += ": " + value.Line(o.reason, maxMessageLine)
	}
	v.impose(o.state == v1alpha1.Opened, v1alpha1.ReasonOverridden, message, o.until)
	v.Verified, v.Revisions.All = v.Status.VerifiedOverrides[o.hash], o.allRevisions
	if o.by != "" {
		v.By = []string{o.by}
	}
	if o.state == v1alpha1.Closed {
		v.Status.Blockers = []v1alpha1.Blocker{{Path: o.path, Reason: v1alpha1.BlockerOverride, Message: message, Until: v1alpha1.NewTime(o.until)}}
	}
}
