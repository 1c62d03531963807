package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gate.sh/controller/internal/testing/testenv"
)

// policyLead is how old the admission policies must be before an approval counts.
const policyLead = 11 * time.Second

// cluster is a control plane with the shipped install, whose controller runs beside it.
type cluster struct {
	*testenv.Cluster
	controller *testenv.Process
	log        *os.File
	installed  time.Time
}

// start leaves what it has started in c, also if it fails.
func (c *cluster) start(ctx context.Context, root string) (err error) {
	c.Cluster, err = testenv.Start(ctx, testenv.Options{CRDs: []string{filepath.Join(root, "manifests", "crds")}})
	if err != nil {
		return err
	}
	if err := c.Install(ctx); err != nil {
		return err
	}
	c.installed = time.Now()
	account, err := c.ServiceAccount(ctx, "gate-system", "gate-controller")
	if err != nil {
		return err
	}
	kubeconfig, err := c.WriteKubeconfig(account)
	if err != nil {
		return err
	}
	c.log, err = os.Create(filepath.Join(c.Dir, "gate-controller.log"))
	if err != nil {
		return err
	}
	c.controller, err = testenv.StartProcess(testenv.Command{
		Path: filepath.Join(root, "bin", "gate-controller"),
		Args: []string{
			"--kubeconfig", kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0",
			"--external-allow=127.0.0.0/8", // for Prometheus, the other cluster and the receiver
		},
		Output: c.log,
	})
	return err
}

// stop shows the controller's log if the demo has failed.
func (c *cluster) stop(hasFailed bool) (err error) {
	if c.controller != nil {
		err = c.controller.Stop()
		if hasFailed || err != nil {
			fmt.Fprintf(os.Stderr, "\nA controller's log:\n%s", c.controller.Logs())
		}
	}
	if c.log != nil {
		err = errors.Join(err, c.log.Close())
	}
	if c.Cluster != nil {
		err = errors.Join(err, c.Stop())
	}
	return err
}
