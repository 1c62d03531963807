// Package testenv runs a real Kubernetes control plane, and programs beside it, on loopback.
// The end-to-end tests, the demo and the benchmark share it, so it does not import testing.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// startTimeout is generous because a loaded CI machine can be very slow.
const startTimeout = 2 * time.Minute

const adminFile = "admin.kubeconfig"

// Options configures a control plane.
type Options struct {
	// CRDs are folders or files of CustomResourceDefinitions to install.
	CRDs []string
	// Data, if set, is a folder from SaveData. The control plane starts with a copy, which is quicker than installing CRDs.
	Data string
	// GOGC, if set, is for etcd and the API server. A high value trades memory for time.
	GOGC int
}

// Cluster is a running etcd and kube-apiserver, with RBAC on. It has no controller manager or
// kubelet: nothing is collected, and the caller writes the status of workloads.
type Cluster struct {
	// Config and the file Kubeconfig authenticate as an administrator.
	Config     *rest.Config
	Kubeconfig string
	// Assets is the folder that has kubectl and the control plane's binaries.
	Assets string
	// Dir has data, certificates, kubeconfigs and control-plane.log. Stop removes it.
	Dir string

	env    *envtest.Environment
	client kubernetes.Interface
	log    *os.File
}

// envtest logs only what it also returns, but prints a stack trace if it has no logger.
var silenceEnvtest = sync.OnceFunc(func() { log.SetLogger(logr.New(log.NullLogSink{})) })

// Start runs a control plane until Stop is called or this process ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	silenceEnvtest()
	assets, err := Assets(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gate-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Assets: assets, Dir: dir, Kubeconfig: filepath.Join(dir, adminFile)}
	if err := c.start(ctx, opts); err != nil {
		err = fmt.Errorf("start the control plane: %w\n%s", err, tail(c.logPath(), 2000))
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Attach leads to the control plane that has the given Dir. Only whoever started that may restart or stop it.
func Attach(ctx context.Context, dir string) (c *Cluster, err error) {
	c = &Cluster{Dir: dir, Kubeconfig: filepath.Join(dir, adminFile)}
	c.Assets, err = Assets(ctx)
	if err != nil {
		return nil, err
	}
	c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return nil, err
	}
	c.Config.QPS = -1
	c.client, err = kubernetes.NewForConfig(c.Config)
	return c, err
}

func (c *Cluster) start(ctx context.Context, opts Options) (err error) {
	c.log, err = os.Create(c.logPath())
	if err != nil {
		return err
	}
	plane, err := c.controlPlane(opts)
	if err != nil {
		return err
	}
	c.env = &envtest.Environment{
		ControlPlane: plane,
		// Whatever the environment says, never act on somebody's real cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
	}
	c.Config, err = c.env.Start()
	if err != nil {
		return err
	}
	c.Config.QPS = -1
	c.client, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	written, err := c.WriteKubeconfig(c.Config)
	if err != nil {
		return err
	}
	if err := os.Rename(written, c.Kubeconfig); err != nil {
		return err
	}
	if err := c.waitReady(ctx); err != nil {
		return err
	}
	return c.InstallCRDs(opts.CRDs...)
}

func (c *Cluster) controlPlane(opts Options) (envtest.ControlPlane, error) {
	etcd := &envtest.Etcd{DataDir: c.dataPath(), Out: c.log, Err: c.log}
	// With a folder and a port of its own, the API server keeps its identity across restarts.
	api := &envtest.APIServer{CertDir: c.Dir, Out: c.log, Err: c.log}
	api.Authn = authority(c.Dir)
	plane := envtest.ControlPlane{Etcd: etcd, APIServer: api, KubectlPath: filepath.Join(c.Assets, "kubectl")}

	if opts.Data != "" {
		if err := os.CopyFS(c.dataPath(), os.DirFS(opts.Data)); err != nil {
			return plane, err
		}
	}
	addr, err := FreeAddr()
	if err != nil {
		return plane, err
	}
	api.Address, api.Port, err = net.SplitHostPort(addr)
	if err != nil {
		return plane, err
	}
	api.Configure().
		// No Service can then lead off this machine.
		Set("service-cluster-ip-range", "127.0.100.0/24").
		Set("advertise-address", api.Address).
		// Endpoints may not have a loopback address.
		Set("endpoint-reconciler-type", "none").
		// Otherwise open watches delay a shutdown for a minute.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("shutdown-send-retry-after", "true").
		// Guards look at image volumes, which older versions drop by default.
		Set("feature-gates", "ImageVolume=true")

	etcd.Path, err = writeLauncher(c.Dir, filepath.Join(c.Assets, "etcd"), opts.GOGC)
	if err != nil {
		return plane, err
	}
	api.Path, err = writeLauncher(c.Dir, filepath.Join(c.Assets, "kube-apiserver"), opts.GOGC)
	return plane, err
}

func (c *Cluster) dataPath() string { return filepath.Join(c.Dir, "etcd-data") }

func (c *Cluster) logPath() string { return filepath.Join(c.Dir, "control-plane.log") }

func (c *Cluster) waitReady(ctx context.Context) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the API server: %w", errors.Join(err, last))
	}
	return nil
}

// InstallCRDs applies the definitions in the given folders or files, and waits until they are served.
func (c *Cluster) InstallCRDs(paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	crds, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		Paths: paths, ErrorIfPathMissing: true, MaxTime: startTimeout,
	})
	if err != nil {
		return fmt.Errorf("install CRDs from %q: %w", paths, err)
	}
	if len(crds) == 0 {
		return fmt.Errorf("install CRDs: %q holds none", paths)
	}
	return nil
}

// RestartAPIServer stops the API server and starts it again, with the same address, certificates
// and etcd. It returns once the new one is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	api := c.env.ControlPlane.APIServer
	if err := api.Stop(); err != nil {
		return fmt.Errorf("stop the API server: %w", err)
	}
	if err := api.Start(); err != nil {
		return fmt.Errorf("start the API server again: %w\n%s", err, tail(c.logPath(), 2000))
	}
	return c.waitReady(ctx)
}

// Kubectl prepares a kubectl command that acts as the administrator.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.Assets, "kubectl"), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "kubectl-cache"))
	return cmd
}

// SaveData stops the control plane, and moves what it has stored to a new folder, for Options.Data.
func (c *Cluster) SaveData(dir string) error {
	err := errors.Join(c.env.Stop(), os.Rename(c.dataPath(), dir))
	c.env = nil
	return errors.Join(err, c.Stop())
}

// Stop ends the control plane and removes its files.
func (c *Cluster) Stop() error {
	var errs []error
	if c.env != nil {
		errs = append(errs, c.env.Stop())
	}
	if c.log != nil {
		errs = append(errs, c.log.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(c.Dir))...)
}

// tail returns the last n bytes of a log, to explain a failure.
func tail(path string, n int) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return data[max(0, len(data)-n):]
}
