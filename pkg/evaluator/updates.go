package evaluator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const maxUpdates = 8

// update is a compiled Update.
type update struct {
	path                          string
	kind                          schema.GroupVersionKind
	namespace, name, field, value *condition.Text
	isBare                        bool
}

// Update is one field to write.
type Update struct {
	// Path is its place in the spec, and Key stands for the object and the field.
	Path, Key       string
	Kind            schema.GroupVersionKind
	Namespace, Name string
	Field           fieldpath.Path
	Value           string
	// IsBare means that the value was written as a number or a boolean.
	IsBare bool
	// Private means that the value must stay out of messages.
	Private bool
	// Err says why it cannot be written. Only Path and Key are then of use.
	Err error
}

// HasUpdates reports whether an opening has fields to write.
func (p *Program) HasUpdates() bool { return len(p.updates) > 0 }

func (c *compilation) compileUpdates(at *field.Path) error {
	if err := atMost(at, len(c.spec.Updates), maxUpdates); err != nil {
		return err
	}
	for i, declared := range c.spec.Updates {
		at, o := at.Index(i), declared.Object
		read, err := readOf(&v1alpha1.Selector{APIVersion: o.APIVersion, Kind: o.Kind}, at.Child("object"))
		written := gjson.GetBytes(c.rulesJSON, "updates."+strconv.Itoa(i)+".value")
		u := update{path: at.String(), kind: read.Kind, isBare: written.Type == gjson.Number || written.IsBool()}
		var errs [4]error
		u.namespace, errs[0] = c.compileFixed(o.Namespace, at.Child("object", "namespace"), checkNamespace)
		u.name, errs[1] = c.compileFixed(o.Name, at.Child("object", "name"), checkName)
		u.field, errs[2] = c.compileFixed(declared.Field, at.Child("field"), checkWritable)
		u.value, errs[3] = c.compiler(gateScope{c}).Text(string(declared.Value), at.Child("value"))
		if err := cmp.Or(err, cmp.Or(errs[:]...)); err != nil {
			return err
		}
		if c.spec.AllowRollback != nil && slices.ContainsFunc(u.value.Refs(), isOfEvidence) {
			c.warn("%s.value: a rollback makes no calls, and finds targets and outputs as they are now: make the value from the revision", at)
		}
		for j, earlier := range c.spec.Updates[:i] {
			if earlier.Object == o && earlier.Field == declared.Field {
				return invalid(at, "writes the same field as %s", c.updates[j].path)
			}
		}
		c.updates = append(c.updates, u)
	}
	return nil
}

func isOfEvidence(ref template.Ref) bool {
	return ref.Path.Under("targets") || ref.Path.Under("external") || ref.Path.Under("status") || ref.Path.Under("gate", "status")
}

// checkWritable refuses what the API server would ignore in silence, or what is no field of the object's own.
func checkWritable(text string) error {
	path, err := fieldpath.Parse(text)
	isFree := !path.Under("metadata") || path.Under("metadata", "labels") || path.Under("metadata", "annotations")
	if err == nil && (!isFree || path.Under("status") || path.Under("kind") || path.Under("apiVersion")) {
		return errors.New("cannot be written: leave out status, and all of metadata but labels and annotations")
	}
	return err
}

func checkNamespace(text string) error {
	if text != "" && len(validation.IsDNS1123Label(text)) > 0 {
		return fmt.Errorf("%s is not the name of a namespace", value.Quote(text))
	}
	return nil
}

func checkName(text string) error {
	if text == "" || len(content.IsPathSegmentName(text)) > 0 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%s is not the name of an object", value.Quote(text))
	}
	return nil
}

// renderUpdates takes what the gate's own rules see, or nil if they have not run.
func (e *evaluation) renderUpdates(env *condition.Env) {
	v := &e.verdict
	v.Updates = nil
	if len(e.updates) == 0 {
		v.Status.Updates = nil
	}
	for i := range e.updates {
		v.Updates = append(v.Updates, e.renderUpdate(&e.updates[i], env))
	}
}

func (e *evaluation) renderUpdate(u *update, env *condition.Env) Update {
	r := Update{Path: u.path, Kind: u.kind, IsBare: u.isBare, Private: u.value.Private || e.private}
	fixed := func(text *condition.Text, name string, check func(string) error) string {
		out, err := e.renderFixed(text)
		if _, isLiteral := text.Literal(); err == nil && out == "" && !isLiteral {
			err = errors.New("its template gives nothing")
		}
		if err := cmp.Or(err, check(out)); err != nil && r.Err == nil {
			r.Err = fmt.Errorf("%s.%s: %w", u.path, name, err)
		}
		return out
	}
	r.Namespace, r.Name = cmp.Or(fixed(u.namespace, "object.namespace", checkNamespace), e.in.Gate.Namespace()), fixed(u.name, "object.name", checkName)
	r.Field, _ = fieldpath.Parse(fixed(u.field, "field", checkWritable)) // which has noted any error
	r.Key = hash(r.Kind.Group, r.Kind.Kind, r.Namespace, r.Name, r.Field.String())
	if r.Err != nil {
		return r
	}
	if env == nil {
		env = e.gateEnv()
	}
	out, err := u.value.Run(env)
	switch {
	case err != nil:
		r.Err = fmt.Errorf("%s.value: %w", u.path, err)
	case out.Partial:
		r.Err = fmt.Errorf("%s.value: comes from a truncated body", u.path)
	case len(out.Text) > maxOutputSize:
		r.Err = fmt.Errorf("%s.value: is longer than %d bytes", u.path, maxOutputSize)
	}
	r.Value = out.Text
	return r
}
