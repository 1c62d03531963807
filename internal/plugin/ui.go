package plugin

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/plugin/console"
)

// usualPort is the same for everyone, so that the address of a page works for a colleague too.
const usualPort = 7428

type uiOptions struct {
	config         *genericclioptions.ConfigFlags
	port           uint16
	all, noBrowser bool
}

func newUI(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &uiOptions{config: config}
	cmd := &cobra.Command{
		Use:     "ui [-A] [--port PORT] [--no-browser]",
		Short:   "See releases, find blockers and approve, in a browser",
		Long:    "Serve the console on loopback, and open it. It acts with your own kubeconfig, and runs until Ctrl-C.",
		Example: "  kubectl gate ui -A",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	cmd.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "Show the Gates of all namespaces, and the ClusterGates")
	cmd.Flags().Uint16Var(&o.port, "port", usualPort, "The port, or 0 for any. Without this flag, another is taken if the default is in use.")
	cmd.Flags().BoolVar(&o.noBrowser, "no-browser", false, "Only print the address")
	return cmd
}

func (o *uiOptions) run(cmd *cobra.Command, _ []string) error {
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	listener, err := listen(o.port)
	if err != nil && !cmd.Flags().Changed("port") {
		listener, err = listen(0)
	}
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	defer listener.Close()
	stored, _ := c.loader.RawConfig() // connect has read it
	server, err := console.New(listener, console.Options{
		Config: c.config, Contexts: c.context, Context: cmp.Or(*o.config.Context, stored.CurrentContext), Namespace: c.namespace, AllNamespaces: o.all,
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.Address()); err != nil {
		return err
	}
	note(cmd.ErrOrStderr(), "whoever has this address can act as you; Ctrl-C ends the console")
	if !o.noBrowser {
		go openBrowser(server.SingleUseAddress(), cmd.ErrOrStderr())
	}
	return server.Run(ctx)
}

func listen(port uint16) (net.Listener, error) {
	return net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
}

// openBrowser may not return until the browser ends.
func openBrowser(address string, notes io.Writer) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if err := browser.OpenURL(address); err != nil {
		note(notes, "no browser could be started, so open the address yourself: %v", err)
	}
}
