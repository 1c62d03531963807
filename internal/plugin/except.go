package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type exceptOptions struct {
	config                   *genericclioptions.ConfigFlags
	workload, reason, output string
	lasts                    time.Duration
	end                      bool
}

func newExcept(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &exceptOptions{config: config}
	cmd := &cobra.Command{
		Use:               "except clustergate/NAME --workload NAMESPACE[/NAME] (--for DURATION --reason TEXT | --end)",
		Short:             "Have a ClusterGate's guards leave a workload alone for a time",
		Example:           `  kubectl gate except clustergate/change-freeze --workload shop/api --for 1h --reason "checkout is down"`,
		Args:              oneGate,
		ValidArgsFunction: completeFirstGate(config),
		RunE:              o.run,
	}
	cmd.Flags().StringVar(&o.workload, "workload", "", "NAMESPACE/NAME, or NAMESPACE for all of its workloads")
	cmd.Flags().Var((*durationFlag)(&o.lasts), "for", "How long the exception lasts")
	cmd.Flags().StringVar(&o.reason, "reason", "", "Why the exception is needed")
	cmd.Flags().BoolVar(&o.end, "end", false, "End the workload's exception now")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the gate, as name, json or yaml")
	cmd.MarkFlagsMutuallyExclusive("end", "for")
	return cmd
}

// exception is the one that the flags describe, without its author.
func (o *exceptOptions) exception(now time.Time) (e v1alpha1.Exception, _ error) {
	namespace, name, isNamed := strings.Cut(o.workload, "/")
	switch {
	case len(validation.IsDNS1123Label(namespace)) > 0 || isNamed && len(validation.IsDNS1123Subdomain(name)) > 0:
		return e, fmt.Errorf("--workload is %q, and must be NAMESPACE/NAME, or NAMESPACE for all of its workloads", o.workload)
	case o.end:
	case o.lasts < time.Second:
		return e, errors.New("--for is required, and must be at least 1s")
	case strings.TrimSpace(o.reason) == "":
		return e, errReasonRequired
	}
	return v1alpha1.Exception{Namespace: namespace, Name: name, Reason: o.reason, Until: *v1alpha1.NewTime(now.Add(o.lasts).Round(time.Second))}, nil
}

func (o *exceptOptions) run(cmd *cobra.Command, args []string) error {
	exception, err := o.exception(time.Now())
	if err := cmp.Or(err, checkGateFormat(o.output)); err != nil {
		return err
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	if key.Namespace != "" {
		return errors.New("only a ClusterGate has exceptions: write clustergate/NAME, or open a Gate with kubectl gate open")
	}
	outcome := "has no exception for " + exception.Workloads() + " any more"
	if !o.end {
		outcome = "leaves " + exception.Workloads() + " alone until " + exception.Until.Format(time.RFC3339)
		exception.By, err = c.changes(cmd).Author(cmd.Context(), "exception")
		if err != nil {
			return err
		}
	}
	var gate *unstructured.Unstructured
	var fromGit bool
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		found, err := c.changes(cmd).Look(cmd.Context(), key)
		if err != nil {
			return err
		}
		fromGit = change.FluxOwns(found, "exceptions")
		next, err := o.next(found, exception, time.Now())
		if err != nil {
			return fmt.Errorf("%s %w", inspect.Title(key), err)
		}
		gate, err = c.changes(cmd).Patch(cmd.Context(), key, metav1.ObjectMeta{ResourceVersion: found.GetResourceVersion()}, map[string]any{"exceptions": next})
		return err
	})
	if err != nil {
		return err
	}
	if fromGit {
		note(cmd.ErrOrStderr(), "Flux applies this gate's exceptions from Git, and will put them back: change them there too")
	}
	return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{gate}, outcome)
}

// next drops the exceptions that have ended. It keeps the others just as they were found, since a policy compares them as text.
func (o *exceptOptions) next(gate *unstructured.Unstructured, exception v1alpha1.Exception, now time.Time) (next []json.RawMessage, _ error) {
	found, _, _ := unstructured.NestedSlice(gate.Object, "spec", "exceptions")
	had := false
	for _, entry := range found {
		var old v1alpha1.Exception
		text, _ := json.Marshal(entry) // it was decoded from JSON
		_ = json.Unmarshal(text, &old) // the CRD has checked it
		if old.Workloads() == exception.Workloads() {
			had = true
		} else if now.Before(old.Until.Time) {
			next = append(next, text)
		}
	}
	switch {
	case o.end && !had:
		return nil, fmt.Errorf("has no exception for %s", exception.Workloads())
	case o.end:
		return next, nil
	case len(next) >= v1alpha1.MaxExceptions:
		return nil, fmt.Errorf("has %d exceptions, which is the limit: end one with --end, or give a whole namespace", len(next))
	}
	text, err := json.Marshal(exception)
	return append(next, text), err
}
