package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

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
	selection
	yes, currentRevision bool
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
		Use:               verb + " (NAME | -l SELECTOR | -A)",
		Short:             "End a gate's override, so that its rules decide again",
		ValidArgsFunction: completeFirstGate(config),
		RunE:              o.run,
	}
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the gate, as name, json or yaml")
	addSelectionFlags(cmd, &o.selection)
	cmd.Flags().BoolVar(&o.yes, "yes", false, "Change all the gates that are selected, if that is more than one")
	keeps := "End only an opening, and keep a standing Closed override"
	if state != "" {
		keeps = "Keep a standing Closed override, to apply whenever this one does not"
		cmd.Use += " --reason TEXT [--for DURATION]"
		cmd.Short = "Keep a gate " + string(state) + ", whatever its rules say"
		cmd.Example = "  kubectl gate " + verb + ` clustergate/freeze --reason "incident 42" --for 2h`
		if state == v1alpha1.Closed {
			cmd.Example += "\n" + `  kubectl gate close -A -l tier=production --reason "incident 42" --yes`
		}
		cmd.Flags().StringVar(&o.reason, "reason", "", "Why, for the gate's message")
		cmd.Flags().Var((*durationFlag)(&o.lasts), "for", "How long the override lasts (default until resume)")
	}
	cmd.Flags().BoolVar(&o.keepPrevious, "keep-previous", false, keeps)
	if state == v1alpha1.Opened {
		cmd.Flags().Var(&o.revision, "revision", "Open only for this revision, which need not be the current one yet")
		cmd.Flags().BoolVar(&o.allRevisions, "all-revisions", false, "Open a gate that has a revision for whichever it is given")
		cmd.Flags().BoolVar(&o.currentRevision, "current-revision", false, "Open each gate only for the revision that it has now")
		cmd.MarkFlagsMutuallyExclusive("revision", "all-revisions", "current-revision")
	}
	return cmd
}

func (o *overrideOptions) run(cmd *cobra.Command, args []string) error {
	selects, err := o.selects(cmd, args)
	if err := cmp.Or(err, checkGateFormat(o.output), o.checkFlags(cmd.Flags().Changed("for"))); err != nil {
		return err
	}
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	if selects {
		return o.changeSelected(cmd, c)
	}
	key, err := parseGate(args[0], c.namespace)
	if err != nil {
		return err
	}
	by, err := o.author(cmd, c)
	if err != nil {
		return err
	}
	change, err := o.change(cmd.Context(), c, key, by)
	if err != nil {
		return err
	}
	return o.print(cmd, []overrideChange{change})
}

// overrideChange is what has been done to one gate.
type overrideChange struct {
	gate    *unstructured.Unstructured
	before  []*keptOverride
	next    *overridePatch
	fromGit bool
}

func (o *overrideOptions) change(ctx context.Context, c *cluster, key types.NamespacedName, by *v1alpha1.User) (change overrideChange, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		// It looks through a dry run, so that the right to patch is still all that it takes.
		found, err := patchSpec(ctx, c, key, map[string]any{}, patchOptions{dryRun: true})
		if err != nil {
			return err
		}
		if o.needsRevision(found) {
			return fmt.Errorf("%s has a revision: give --revision %s to open it for that one alone, or --all-revisions", inspect.Title(key), inspect.Decode(found).Spec.Revision)
		}
		change.fromGit, change.before = fluxOwns(found, "override"), currentOverrides(found, time.Now())
		change.next = o.next(change.before, by, time.Now())
		if revision := string(inspect.Decode(found).Spec.Revision); o.currentRevision && revision != "" {
			change.next.Revision = &revision
		}
		var options patchOptions
		if o.keepPrevious {
			options.resourceVersion = found.GetResourceVersion() // or a freeze that has come since would be lost
		}
		change.gate, err = patchSpec(ctx, c, key, map[string]any{"override": change.next}, options)
		return err
	})
	return change, err
}

func (o *overrideOptions) needsRevision(gate *unstructured.Unstructured) bool {
	return o.state == v1alpha1.Opened && !o.allRevisions && !o.currentRevision && o.revision == "" && inspect.Decode(gate).Spec.Revision != ""
}

func (o *overrideOptions) print(cmd *cobra.Command, changes []overrideChange) error {
	gates := []*unstructured.Unstructured{}
	for _, change := range changes {
		gates = append(gates, change.gate)
		for _, text := range o.notes(change) {
			if o.all || o.labels != "" {
				text = inspect.Title(keyOf(change.gate)) + ": " + text
			}
			note(cmd.ErrOrStderr(), "%s", text)
		}
		if o.output != "" {
			continue
		}
		if err := printGates(cmd.OutOrStdout(), "", []*unstructured.Unstructured{change.gate}, o.outcome(change.next)); err != nil {
			return err
		}
	}
	if o.output == "" {
		return nil
	}
	return printGates(cmd.OutOrStdout(), o.output, gates, "")
}

func (o *overrideOptions) notes(change overrideChange) (notes []string) {
	if now := string(inspect.Decode(change.gate).Spec.Revision); o.revision != "" && now != string(o.revision) {
		notes = append(notes, fmt.Sprintf("the override waits until the gate's revision is %s; it is %s", o.revision, cmp.Or(now, "not set")))
	}
	for _, replaced := range change.before {
		if change.next == nil || replaced != change.next.Then {
			notes = append(notes, "this replaces an override: "+describeOverride(replaced.Override))
		}
	}
	if change.fromGit {
		notes = append(notes, "Flux applies this gate's override from Git, and will put it back: change it there too")
	}
	return notes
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
		parts = append(parts, describeOverride(v1alpha1.Override{State: next.State, Revision: v1alpha1.Revision(ptr.Deref(next.Revision, "")), Until: next.Until}))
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
