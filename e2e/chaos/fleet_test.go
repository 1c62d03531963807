package chaos

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/testing/testenv"
)

const (
	root     = "../.."
	patience = 2 * time.Minute
)

var buildFlags []string

// fleet is a control plane of its own and the replicas that run against it, oldest first.
type fleet struct {
	*testenv.Cluster
	tb testing.TB
	// account has the rights that the install gives the controller.
	account  *rest.Config
	binary   string
	flags    []string
	shards   int
	shardBy  string
	replicas []*replica
	// attendances has those of the replicas that have ended too.
	attendances []*attendance
}

// replica is a controller behind its own proxy.
type replica struct {
	*testenv.Process
	*attendance
	proxy *testenv.Proxy
}

func newFleet(tb testing.TB, flags ...string) *fleet {
	tb.Helper()
	klog.SetLogger(logr.Discard())
	f := &fleet{tb: tb, binary: filepath.Join(tb.TempDir(), "gate-controller"), flags: flags, shards: 6, shardBy: "name"}
	build := exec.CommandContext(tb.Context(), "go", slices.Concat([]string{"build"}, buildFlags, []string{"-o", f.binary, "./cmd/gate-controller"})...)
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("build the controller: %v\n%s", err, out)
	}
	f.Cluster = startCluster(tb)
	must(tb, f.Install(tb.Context(), "release-pods"))
	var err error
	f.account, err = f.ServiceAccount(tb.Context(), leaseNamespace, "gate-controller")
	must(tb, err)
	return f
}

func startCluster(tb testing.TB) *testenv.Cluster {
	tb.Helper()
	c, err := testenv.Start(tb.Context(), testenv.Options{CRDs: []string{filepath.Join(root, "manifests", "crds")}})
	must(tb, err)
	tb.Cleanup(func() { must(tb, c.Stop()) })
	return c
}

// startRemote runs a second control plane, with a controller that no fault hits. link leads to it.
func (f *fleet) startRemote() (remote *testenv.Cluster, link *testenv.Proxy) {
	remote = startCluster(f.tb)
	process, err := testenv.StartProcess(testenv.Command{Path: f.binary, Args: []string{"--kubeconfig=" + remote.Kubeconfig, "--health-probe-bind-address=0", "--metrics-bind-address=0"}})
	must(f.tb, err)
	f.tb.Cleanup(func() { must(f.tb, process.Kill()) })
	link, err = remote.StartProxy(remote.Config)
	must(f.tb, err)
	f.tb.Cleanup(func() { must(f.tb, link.Cut()) })
	return remote, link
}

// join starts a replica and waits until it is ready.
func (f *fleet) join() {
	a := &attendance{layout: shard.Layout{Shards: f.shards, By: shard.By(f.shardBy)}, terms: map[int]spans{}}
	f.attendances = append(f.attendances, a)
	tapped := rest.CopyConfig(f.account)
	tapped.Wrap(a.tap)
	proxy, err := f.StartProxy(tapped)
	must(f.tb, err)
	probes, err := testenv.FreeAddr()
	must(f.tb, err)
	metrics, err := testenv.FreeAddr()
	must(f.tb, err)
	process, err := testenv.StartProcess(testenv.Command{Path: f.binary, Args: append([]string{
		"--kubeconfig=" + proxy.Kubeconfig, "--health-probe-bind-address=" + probes, "--metrics-bind-address=" + metrics,
		"--leader-elect", "--leader-election-namespace=" + leaseNamespace, fmt.Sprintf("--shards=%d", f.shards), "--shard-by=" + f.shardBy,
	}, f.flags...)})
	must(f.tb, err)
	r := &replica{process, a, proxy}
	f.replicas = append(f.replicas, r)
	f.tb.Cleanup(func() {
		if f.tb.Failed() && slices.Contains(f.replicas, r) {
			logs := r.Logs()
			f.tb.Logf("a replica's log ends:\n%s", logs[max(0, len(logs)-3000):])
		}
		must(f.tb, r.Kill())
		must(f.tb, proxy.Cut())
	})
	if !eventually(f.tb.Context(), func() bool { return answers(f.tb.Context(), "http://"+probes+"/readyz") }) {
		f.tb.Fatal("a new replica did not become ready")
	}
}

// remove ends a replica with (*replica).Stop or Kill. No fault may have made it exit before.
func (f *fleet) remove(r *replica, end func(*replica) error) {
	select {
	case <-r.Done():
		f.tb.Fatalf("a replica exited by itself: %v", r.Wait())
	default:
	}
	must(f.tb, end(r))
	r.blinded(0)
	must(f.tb, r.proxy.Cut())
	if strings.Contains(r.Logs(), "WARNING: DATA RACE") {
		f.tb.Errorf("a replica has a data race:\n%s", r.Logs())
	}
	f.replicas = slices.DeleteFunc(f.replicas, func(other *replica) bool { return other == r })
}

// settle waits until every shard is held, and the replicas differ by one shard at most.
func (f *fleet) settle() {
	client, err := kubernetes.NewForConfig(f.Config)
	must(f.tb, err)
	var held map[string]int
	if !eventually(f.tb.Context(), func() bool {
		leases, err := client.CoordinationV1().Leases(leaseNamespace).List(f.tb.Context(), metav1.ListOptions{LabelSelector: "gate.sh/role=shard"})
		if err != nil {
			return false
		}
		held = map[string]int{}
		total := 0
		for _, lease := range leases.Items {
			if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
				held[*holder]++
				total++
			}
		}
		counts := slices.Collect(maps.Values(held))
		return total == f.shards && len(held) == min(f.shards, len(f.replicas)) && slices.Max(counts)-slices.Min(counts) <= 1
	}) {
		f.tb.Fatalf("%d replicas did not share %d shards evenly: %v", len(f.replicas), f.shards, held)
	}
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func eventually(ctx context.Context, done func() bool) bool {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done(), nil }) == nil
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
