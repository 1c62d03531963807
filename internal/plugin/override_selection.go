package plugin

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
)

// concurrentOverrides is how many gates are changed at once.
const concurrentOverrides = 16

// selects takes an empty selector, as from a variable that is not set, for a mistake.
func (o *overrideOptions) selects(cmd *cobra.Command, args []string) (bool, error) {
	switch selects := o.all || cmd.Flags().Changed("selector"); {
	case cmd.Flags().Changed("selector") && strings.TrimSpace(o.labels) == "":
		return false, errors.New("--selector is empty")
	case selects && len(args) > 0:
		return false, fmt.Errorf("%s takes a gate's name, or else -l and -A, never both", cmd.Name())
	case selects:
		return true, nil
	}
	return false, oneGate(cmd, args)
}

// changeSelected changes no gate unless the flags suit all. After that, one gate's refusal stops no other.
func (o *overrideOptions) changeSelected(cmd *cobra.Command, c *cluster) error {
	gates, err := o.list(cmd, c)
	if err != nil {
		return err
	}
	if len(gates) == 0 {
		note(cmd.ErrOrStderr(), "none of these gates has an override")
		return printGates(cmd.OutOrStdout(), o.output, gates, "")
	}
	for _, g := range gates {
		if o.NeedsRevision(g) {
			return fmt.Errorf("%s has a revision: give --current-revision to open each gate for the one that it has, or --all-revisions", inspect.Title(keyOf(g)))
		}
	}
	if err := printSelected(cmd.ErrOrStderr(), cmd.Name(), gates); err != nil {
		return err
	}
	if len(gates) > 1 && !o.yes {
		return fmt.Errorf("nothing has been changed: give --yes to %s these %d gates", cmd.Name(), len(gates))
	}
	if err := o.findAuthor(cmd, c); err != nil {
		return err
	}
	changes, errs := make([]change.Overridden, len(gates)), make([]error, len(gates))
	var changing errgroup.Group
	changing.SetLimit(concurrentOverrides)
	for i, g := range gates {
		changing.Go(func() error {
			changes[i], errs[i] = c.changes(cmd).Override(cmd.Context(), keyOf(g), o.Override)
			return nil
		})
	}
	_ = changing.Wait() // the errors are in errs
	changes = slices.DeleteFunc(changes, func(done change.Overridden) bool { return done.Gate == nil })
	return errors.Join(append(errs, o.print(cmd, changes))...)
}

// list leaves out, for resume, the gates that have no override.
func (o *overrideOptions) list(cmd *cobra.Command, c *cluster) ([]*unstructured.Unstructured, error) {
	query := inspect.Query{Namespace: c.namespace, Labels: o.labels}
	if o.all {
		query.Namespace = ""
	}
	gates, matched := []*unstructured.Unstructured{}, false
	pages := pager.New(pager.SimplePageFunc(func(options metav1.ListOptions) (runtime.Object, error) {
		return query.Client(c.client).List(cmd.Context(), options)
	}))
	err := pages.EachListItemWithAlloc(cmd.Context(), metav1.ListOptions{LabelSelector: o.labels}, func(item runtime.Object) error {
		g := item.(*unstructured.Unstructured)
		matched = true
		if o.State != "" || inspect.Decode(g).Spec.Override != nil {
			gates = append(gates, g)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	} else if !matched {
		return nil, fmt.Errorf("there are no %s", query)
	}
	return gates, nil
}

func printSelected(w io.Writer, verb string, gates []*unstructured.Unstructured) error {
	fmt.Fprintf(w, "Gates to %s:\n", verb)
	rows := [][]string{{"NAMESPACE", "NAME", "STATE", "REVISION", "PRESENT OVERRIDE"}}
	for _, u := range gates {
		g := inspect.Decode(u)
		rows = append(rows, []string{g.Namespace, g.Name, string(g.Status.State), string(g.Spec.Revision), inspect.DescribeOverrides(&g, time.Now())})
	}
	return printTable(w, rows)
}

func keyOf(gate *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: gate.GetNamespace(), Name: gate.GetName()}
}
