package evaluator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/image"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// statusOf decodes some fields of a gate's status. What is unreadable is none.
func statusOf(gate *object.Object, fields string) (s v1alpha1.GateStatus) {
	gate.Peek(func(text string) { _ = json.Unmarshal([]byte(gjson.Get(text, "status.{"+fields+"}").Raw), &s) })
	return s
}

// followGate gives the newest revision that another gate has passed, and the same again unless that is older than the gate's.
func (e *evaluation) followGate(gate *object.Object) (latest, next string) {
	own, upstream := &e.in.Previous, statusOf(gate, "state,revision,passedRevisions,withdrawnRevisions")
	at := slices.IndexFunc(upstream.PassedRevisions, func(entry v1alpha1.PassedRevision) bool {
		return e.follow.accepts(entry, &upstream) && v1alpha1.IndexOfRevision(own.WithdrawnRevisions, entry.Revision) < 0
	})
	if at < 0 {
		return "", ""
	}
	latest = upstream.PassedRevisions[at].Revision
	// The gate's own list decides too, since another gate may pass old revisions again, or be one in a circle.
	if e.revision != "" && v1alpha1.IndexOfRevision(own.PassedRevisions, latest) >= 0 && !own.PassedLater(latest, e.revision) || e.isOutdated(latest) {
		return latest, ""
	}
	return latest, latest
}

// isOutdated reports whether an earlier gate has passed a revision before the gate's own, or before one that it has withdrawn.
func (e *evaluation) isOutdated(revision string) bool {
	for i := range e.targets {
		if revision == e.revision || !e.targets[i].readsRevision || e.reads[i].Name == "" || len(e.in.Selections[i].Objects) == 0 {
			continue
		}
		earlier := statusOf(e.in.Selections[i].Objects[0], "passedRevisions,withdrawnRevisions")
		isLater := func(r v1alpha1.PassedRevision) bool { return earlier.PassedLater(r.Revision, revision) }
		if earlier.PassedLater(e.revision, revision) || slices.ContainsFunc(e.in.Previous.WithdrawnRevisions, isLater) {
			return true
		}
	}
	return false
}

// followValue is "" while the field is not set.
func (e *evaluation) followValue(o *object.Object) (revision string, _ error) {
	d := e.in.Shared.decode(o)
	if d.err != nil {
		return "", errors.New("it cannot be decoded")
	}
	text, err := e.renderFixed(cmp.Or(e.follow.repository, e.follow.field))
	if err == nil && e.follow.repository != nil {
		revision, err = versionOf(text, d.content)
	} else if err == nil {
		revision, err = textAt(text, d.content)
	}
	if err == nil && revision != "" && !v1alpha1.Revision(revision).Valid() {
		return "", fmt.Errorf("%s is not a revision: %s", value.Quote(revision), revisionForm)
	}
	return revision, err
}

func checkField(text string) error {
	_, err := fieldpath.Parse(text)
	return err
}

func textAt(field string, content map[string]any) (string, error) {
	path, err := fieldpath.Parse(field)
	if err != nil {
		return "", err
	}
	found, err := path.Get(content, &value.Budget{Limit: maxRulesCost})
	text, isText := value.Text(found)
	if err == nil && found != nil && !isText {
		return "", fmt.Errorf("%s is a list or a map, which is not a revision", value.Clip(field, 200))
	}
	return text, err
}

func checkRepository(text string) error {
	if name, version := image.Split(text); name == "" || version != "" {
		return fmt.Errorf("%s is not an image's name with no tag or digest", value.Quote(text))
	}
	return nil
}

// podSpecs are where the kinds of workload have theirs.
var podSpecs = [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}, {"spec"}}

// versionOf gives the tag, or else the digest, that a workload's containers have of a repository.
func versionOf(repository string, workload map[string]any) (string, error) {
	if err := checkRepository(repository); err != nil {
		return "", err
	}
	wanted, _ := image.Split(repository)
	var versions []string
	for _, spec := range podSpecs {
		for _, list := range []string{"containers", "initContainers"} {
			found, _ := fieldpath.Keys(slices.Concat(spec, []string{list})...).Get(workload, nil) // keys alone cost nothing
			containers, _ := found.([]any)
			for _, item := range containers {
				container, _ := item.(map[string]any)
				text, _ := container["image"].(string)
				if name, version := image.Split(text); name == wanted && !slices.Contains(versions, version) {
					versions = append(versions, version)
				}
			}
		}
	}
	switch {
	case len(versions) == 0:
		return "", fmt.Errorf("it has no image of %s", repository)
	case slices.Contains(versions, ""):
		return "", fmt.Errorf("its image of %s has no tag or digest", repository)
	case len(versions) > 1:
		return "", fmt.Errorf("it has several versions of %s: %s", repository, strings.Join(versions[:2], " and "))
	}
	return versions[0], nil
}
