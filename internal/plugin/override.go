package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type overrideOptions struct {
	config                     *genericclioptions.ConfigFlags
	state                      v1alpha1.State // empty to resume
	reason, output             string
	lasts                      time.Duration
	revision                   revisionFlag
	allRevisions, keepPrevious bool
}

// overridePatch has no omitempty: a null is what clears a field of an earlier override.
type overridePatch struct {
	State    v1alpha1.State `json:"state"`
	Reason   string         `json:"reason"`
	Until    *v1alpha1.Time `json:"until"`
	Revision *string        `json:"revision"`
	By       *v1alpha1.User `json:"by"`
	Then     *keptOverride  `json:"then"`
}

// keptOverride is written just as it was found, since a policy compares the two as text.
type keptOverride struct {
	v1alpha1.Override
	found map[string]any
}

func (k *keptOverride) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"state": k.found["state"], "reason": k.found["reason"], "until": k.found["until"], "by": k.found["by"]})
}

// currentOverrides lists those of a gate that have not ended: the one in front, and then its then.
func currentOverrides(gate *unstructured.Unstructured, now time.Time) (all []*keptOverride) {
	if o := inspect.Decode(gate).Spec.Override; o != nil {
		found, _, _ := unstructured.NestedMap(gate.Object, "spec", "override")
		all = append(all, &keptOverride{*o, found})
		if then, has := found["then"].(map[string]any); has && o.Then != nil {
			all = append(all, &keptOverride{inspect.AsOverride(*o.Then), then})
		}
	}
	return slices.DeleteFunc(all, func(k *keptOverride) bool { return !inspect.Lasts(k.Until, now) })
}

func newOverride(config *genericclioptions.ConfigFlags, verb string, state v1alpha1.State) *cobra.Command {
	o := &overrideOptions{config: config, state: state}
	cmd := &cobra.Command{
		Use:               verb + " NAME",
		Short:             "End a gate's override, so that its rules decide again",
		Args:              oneGate,
		ValidArgsFunction: completeGates(config),
		RunE:              o.run,
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the gate, as name, json or yaml")
	keeps := "End only an opening, and keep a standing Closed override"
	if state != "" {
		keeps = "Keep a standing Closed override, to apply whenever this one does not"
		cmd.Use += " --reason TEXT [--for DURATION]"
		cmd.Short = "Keep a gate " + string(state) + ", whatever its rules say"
		cmd.Example = "  kubectl gate " + verb + ` clustergate/freeze --reason "incident 42" --for 2h`
		cmd.Flags().StringVar(&o.reason, "reason", "", "Why, for the gate's message")
		cmd.Flags().Var((*durationFlag)(&o.lasts), "for", "How long the override lasts (default until resume)")
	}
	cmd.Flags().BoolVar(&o.keepPrevious, "keep-previous", false, keeps)
	if state == v1alpha1.Opened {
		cmd.Flags().Var(&o.revision, "revision", "Open only for this revision, which need not be the current one yet")
		cmd.Flags().BoolVar(&o.allRevisions, "all-revisions", false, "Open a gate that has a revision for whichever it is given")
		cmd.MarkFlagsMutuallyExclusive("revision", "all-revisions")
	}
	return cmd
}

func (o *overrideOptions) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(checkGateFormat(o.output), o.checkFlags(cmd.Flags().Changed("for"))); err != nil {
		return err
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	var by *v1alpha1.User
	if o.state != "" || o.keepPrevious {
		by, err = c.author(cmd, "override")
		if err != nil {
			return err
		}
	}
	var before []*keptOverride
	var next *overridePatch
	var gate *unstructured.Unstructured
	var fromGit bool
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		// It looks through a dry run, so that the right to patch is still all that it takes.
		found, err := patchSpec(cmd.Context(), c, key, map[string]any{}, patchOptions{dryRun: true})
		if err != nil {
			return err
		}
		spec := inspect.Decode(found).Spec
		if o.state == v1alpha1.Opened && !o.allRevisions && o.revision == "" && spec.Revision != "" {
			return fmt.Errorf("%s has a revision: give --revision %s to open it for that one alone, or --all-revisions", inspect.Title(key), spec.Revision)
		}
		fromGit = fluxOwns(found, "override")
		before = currentOverrides(found, time.Now())
		next = o.next(before, by, time.Now())
		var options patchOptions
		if o.keepPrevious {
			options.resourceVersion = found.GetResourceVersion() // or a freeze that has come since would be lost
		}
		gate, err = patchSpec(cmd.Context(), c, key, map[string]any{"override": next}, options)
		return err
	})
	if err != nil {
		return err
	}
	if now := string(inspect.Decode(gate).Spec.Revision); o.revision != "" && now != string(o.revision) {
		note(cmd.ErrOrStderr(), "the override waits until the gate's revision is %s; it is %s", o.revision, cmp.Or(now, "not set"))
	}
	for _, replaced := range before {
		if next == nil || replaced != next.Then {
			note(cmd.ErrOrStderr(), "this replaces an override: %s", describeOverride(replaced.Override))
		}
	}
	if fromGit {
		note(cmd.ErrOrStderr(), "Flux applies this gate's override from Git, and will put it back: change it there too")
	}
	return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{gate}, o.outcome(next))
}

// fluxOwns takes a field of the spec.
func fluxOwns(gate *unstructured.Unstructured, field string) bool {
	for _, entry := range gate.GetManagedFields() {
		if entry.Manager != "kustomize-controller" || entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec map[string]any `json:"f:spec"`
		}
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned); err == nil && owned.Spec["f:"+field] != nil {
			return true
		}
	}
	return false
}

var errReasonRequired = errors.New("--reason is required: it tells whoever meets the gate why")

func (o *overrideOptions) checkFlags(ends bool) error {
	switch {
	case o.state != "" && strings.TrimSpace(o.reason) == "":
		return errReasonRequired
	case ends && o.lasts < time.Second:
		return fmt.Errorf("--for is %s, and must be at least 1s", o.lasts)
	}
	return nil
}

// next is the override to write, or nil for none.
func (o *overrideOptions) next(before []*keptOverride, by *v1alpha1.User, now time.Time) *overridePatch {
	next := &overridePatch{State: o.state, Reason: o.reason, By: by}
	if o.lasts > 0 {
		next.Until = v1alpha1.NewTime(now.Add(o.lasts).Round(time.Second))
	}
	if o.revision != "" {
		next.Revision = new(string(o.revision))
	}
	for _, kept := range before {
		// Of two, the one that lasts longer.
		if o.keepPrevious && kept.State == v1alpha1.Closed && (next.Then == nil || next.Then.Until != nil && inspect.Lasts(kept.Until, next.Then.Until.Time)) {
			next.Then = kept
		}
	}
	if o.state == "" && next.Then == nil {
		return nil
	} else if o.state == "" {
		// Only behind another does the Closed override keep its author's name. That one is over, by any clock.
		next.State, next.Reason, next.Until = v1alpha1.Closed, "resumed", v1alpha1.NewTime(time.Unix(0, 0))
	}
	return next
}

func (o *overrideOptions) outcome(next *overridePatch) string {
	if next == nil {
		return "follows its rules"
	}
	var parts []string
	if o.state != "" {
		parts = append(parts, describeOverride(v1alpha1.Override{State: next.State, Revision: v1alpha1.Revision(o.revision), Until: next.Until}))
	}
	if next.Then != nil {
		parts = append(parts, describeOverride(next.Then.Override))
	}
	return "is overridden: " + strings.Join(parts, ", and then ")
}

func describeOverride(o v1alpha1.Override) string {
	text, until := string(o.State), "it is resumed"
	if o.Revision != "" && o.State == v1alpha1.Opened {
		text += " for revision " + string(o.Revision)
	}
	if o.By != nil {
		text += " by " + o.By.Username
	}
	if o.Until != nil {
		until = o.Until.UTC().Format(time.RFC3339)
	}
	return strings.TrimSuffix(text+" until "+until+": "+o.Reason, ": ")
}
