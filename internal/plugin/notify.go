package plugin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type notifyOptions struct {
	config  *genericclioptions.ConfigFlags
	test    bool
	timeout time.Duration
}

func newNotify(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &notifyOptions{config: config, timeout: time.Minute}
	cmd := &cobra.Command{
		Use:   "notify NAME --test",
		Short: "Have the controller send a test through a notifier",
		Long: `Have the controller send a test through a GateNotifier, or through clustergatenotifier/NAME.

The exit code is 0 if the receiver has taken it, 1 if not, and 2 if there is no result.`,
		Example: "  kubectl gate notify team-chat -n shop --test",
		Args:    cobra.ExactArgs(1),
		RunE:    o.run,
	}
	cmd.Flags().BoolVar(&o.test, "test", false, "Send a test")
	cmd.Flags().Var((*durationFlag)(&o.timeout), "timeout", "How long to wait for the result")
	return cmd
}

func (o *notifyOptions) run(cmd *cobra.Command, args []string) error {
	if !o.test {
		return errors.New("--test is required: the controller sends all else by itself")
	}
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	key, err := parseNotifier(args[0], c.namespace)
	if err != nil {
		return err
	}
	title := v1alpha1.NotifierKindFor(key.Namespace).Kind + " " + strings.TrimPrefix(key.String(), "/")
	result, err := o.sendTest(cmd.Context(), c.client.Resource(v1alpha1.NotifierResourceFor(key.Namespace)).Namespace(key.Namespace), key.Name)
	switch {
	case wait.Interrupted(err):
		return fmt.Errorf("%s: there is no result after %s: check that a controller serves it", title, o.timeout)
	case err != nil:
		return fmt.Errorf("%s: %w", title, err)
	case !result.Delivered:
		fmt.Fprintln(cmd.ErrOrStderr(), safeLine(title+" could not deliver the test: "+result.Message))
		return exitClosed
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), title, "has delivered the test")
	return err
}

func (o *notifyOptions) sendTest(ctx context.Context, client dynamic.ResourceInterface, name string) (result v1alpha1.NotifierTest, _ error) {
	id := rand.Text()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.TestAnnotation, id)
	if _, err := client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: change.FieldManager}); err != nil {
		return result, err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, o.timeout, false, func(ctx context.Context) (bool, error) {
		stored, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		var notifier v1alpha1.GateNotifier
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &notifier); err != nil {
			return false, err
		}
		for _, c := range notifier.Status.Conditions {
			if c.Reason == v1alpha1.ReasonInvalidSpec && c.ObservedGeneration == notifier.Generation {
				result.Message = c.Message
				return true, nil
			}
		}
		if test := notifier.Status.LastTest; test != nil && test.ID == id {
			result = *test
		}
		return result.ID == id, nil
	})
	return result, err
}

// parseNotifier reads NAME or KIND/NAME. A ClusterGateNotifier gets no namespace.
func parseNotifier(arg, namespace string) (types.NamespacedName, error) {
	kind, name, isQualified := strings.Cut(arg, "/")
	if !isQualified {
		kind, name = "gatenotifier", arg
	}
	switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(kind), "."+v1alpha1.Group), "s") {
	case "gatenotifier":
	case "clustergatenotifier":
		namespace = ""
	default:
		return types.NamespacedName{}, fmt.Errorf("%q: write NAME or clustergatenotifier/NAME, and give a namespace with -n", arg)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return types.NamespacedName{}, fmt.Errorf("%q is not the name of a notifier", name)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}
