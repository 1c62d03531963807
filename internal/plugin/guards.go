package plugin

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func describeGuard(g v1alpha1.Guard) string {
	kind, repository := cmp.Or(g.Kind, "workload"), string(g.Repository)
	for _, mirror := range g.Mirrors {
		repository += " or " + string(mirror)
	}
	if g.AnyDigest {
		repository += " (at any digest)"
	}
	text := "each " + kind
	switch {
	case g.Name != "":
		text = kind + " " + g.Name
	case len(g.MatchLabels) > 0:
		text += " labelled " + labels.Set(g.MatchLabels).String()
	case repository != "":
		return text + " that uses " + repository + ", which must run the gate's revision"
	}
	if repository != "" {
		text += ", which must run the gate's revision of " + repository
	}
	return text
}

func describeOtherGuard(o inspect.OtherGuard) string {
	return o.Gate + " is not open, and guards " + describeGuard(o.Guard)
}

func describeException(e v1alpha1.Exception) string {
	text := e.Workloads()
	if e.By != nil {
		text += " (" + e.By.Username + ")"
	}
	return strings.TrimSuffix(text+" until "+e.Until.UTC().Format(time.RFC3339)+": "+e.Reason, ": ")
}
