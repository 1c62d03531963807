package plugin

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// cluster is the API server, with the caller's rights and default namespace.
type cluster struct {
	namespace string
	config    *rest.Config
	client    dynamic.Interface
	loader    clientcmd.ClientConfig
}

func connect(flags *genericclioptions.ConfigFlags) (*cluster, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	config.QPS = -1
	c := &cluster{config: config, loader: flags.ToRawKubeConfigLoader()}
	c.namespace, _, err = c.loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	if len(validation.IsDNS1123Label(c.namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace", c.namespace)
	}
	c.client, err = dynamic.NewForConfig(config)
	return c, err
}

// changes prints its notes.
func (c *cluster) changes(cmd *cobra.Command) change.Client {
	return change.Client{Dynamic: c.client, Note: func(text string) { note(cmd.ErrOrStderr(), "%s", text) }}
}

// connectFor also reads the argument that names a gate.
func connectFor(flags *genericclioptions.ConfigFlags, arg string) (*cluster, types.NamespacedName, error) {
	c, err := connect(flags)
	if err != nil {
		return nil, types.NamespacedName{}, err
	}
	key, err := parseGate(arg, c.namespace)
	return c, key, err
}

// parseGate reads NAME or KIND/NAME, as kubectl prints it. A ClusterGate gets no namespace.
func parseGate(arg, namespace string) (types.NamespacedName, error) {
	kind, name, qualified := strings.Cut(arg, "/")
	if !qualified {
		kind, name = "gate", arg
	}
	switch strings.TrimSuffix(strings.ToLower(kind), "."+v1alpha1.Group) {
	case "gate", v1alpha1.GateResource:
	case "clustergate", v1alpha1.ClusterGateResource:
		namespace = ""
	default:
		return types.NamespacedName{}, fmt.Errorf("%q: write NAME or clustergate/NAME, and give a namespace with -n", arg)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return types.NamespacedName{}, fmt.Errorf("%q is not the name of a gate", name)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}

func oneGate(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one gate, as NAME or clustergate/NAME, and got %d", cmd.Name(), len(args))
	}
	return nil
}

// selection is kubectl's -A and -l.
type selection struct {
	all    bool
	labels string
}

func addSelectionFlags(cmd *cobra.Command, s *selection) {
	cmd.Flags().BoolVarP(&s.all, "all-namespaces", "A", false, "Take the Gates of all namespaces")
	cmd.Flags().StringVarP(&s.labels, "selector", "l", "", "Take the Gates that match a label selector")
}

func checkGateFormat(format string) error {
	if !slices.Contains([]string{"", "name", "json", "yaml"}, format) {
		return fmt.Errorf("--output: %q is not one of name, json and yaml", format)
	}
	return nil
}

// printGates prints gates as kubectl would, or without a format, each with what has become of it.
func printGates(w io.Writer, format string, gates []*unstructured.Unstructured, outcome string) error {
	if format == "json" || format == "yaml" {
		return printStructured(w, format, asList(gates))
	}
	for _, g := range gates {
		text := inspect.Title(keyOf(g)) + " " + outcome
		if format == "name" {
			text = strings.ToLower(g.GetKind()) + "." + v1alpha1.Group + "/" + g.GetName()
		}
		if _, err := fmt.Fprintln(w, safeLine(text)); err != nil {
			return err
		}
	}
	return nil
}

// completeGates offers the gates that the caller may list.
func completeGates(config *genericclioptions.ConfigFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		c, err := connect(config)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		for _, prefix := range []string{"", "clustergate/"} {
			list, err := inspect.Query{Namespace: c.namespace, ClusterScoped: prefix != ""}.Client(c.client).List(ctx, metav1.ListOptions{})
			if err != nil {
				continue
			}
			for _, gate := range list.Items {
				if name := prefix + gate.GetName(); strings.HasPrefix(name, typed) && !slices.Contains(args, name) {
					names = append(names, name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeFirstGate offers gates for the first argument alone.
func completeFirstGate(config *genericclioptions.ConfigFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeGates(config)(cmd, args, typed)
	}
}
