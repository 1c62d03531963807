package delivery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/testing/testenv"
)

const patience = 2 * time.Minute

// Clusters are where the services are. Local needs the install, and Remote a controller.
type Clusters struct {
	Local, Remote *testenv.Cluster
	// Link is how Local's controllers reach Remote.
	Link *rest.Config
}

// Workload releases the services. Only one of its methods may run at a time.
type Workload struct {
	recorder
	people
	clusters Clusters
	rand     *rand.Rand
	pushed   map[string]int
	receiver *httptest.Server
	waits    []func() error
}

// New creates the services. It records until ctx ends, and Wait must be called then.
func New(ctx context.Context, clusters Clusters, random *rand.Rand) (*Workload, error) {
	w := &Workload{recorder: recorder{newest: map[object]version{}, released: map[release]bool{}}, people: people{pods: map[key]int{}}, clusters: clusters, rand: random, pushed: map[string]int{}}
	w.receiver = httptest.NewServer(&w.recorder)
	var errs []error
	client := func(c *testenv.Cluster, user string) dynamic.Interface {
		config, err := c.User(user, "system:masters", "sre")
		if err != nil {
			errs = append(errs, err)
			return nil
		}
		config.QPS = -1
		return dynamic.NewForConfigOrDie(config)
	}
	w.local, w.remote, w.approver = client(clusters.Local, operator), client(clusters.Remote, operator), client(clusters.Local, approver)
	for _, c := range []*testenv.Cluster{clusters.Local, clusters.Remote} {
		wait, err := c.WatchStore(ctx, w.add)
		if err != nil {
			return nil, err
		}
		w.waits = append(w.waits, wait)
		errs = append(errs, apply(ctx, c, "base", service{}))
	}
	return w, errors.Join(errs...)
}

// Start needs running controllers. It returns once a first release has gone through.
func (w *Workload) Start(ctx context.Context) error {
	local := w.clusters.Local
	errs := []error{
		apply(ctx, local, "cluster", struct {
			Link     *rest.Config
			Receiver string
		}{w.clusters.Link, w.receiver.URL}),
		// It is not told the past.
		kubectl(ctx, local, "", "wait", "--for=condition=Ready", "--timeout="+patience.String(), "clustergatenotifier/receiver"),
	}
	for _, s := range services {
		first := local
		if s.Remote {
			first = w.clusters.Remote
		}
		// Just after the policies are installed, workloads are refused.
		errs = append(errs, eventually(ctx, func() error { return apply(ctx, local, "workloads", s) }), apply(ctx, first, "staging", s), apply(ctx, local, "regions", s))
	}
	errs = append(errs, eventually(ctx, func() error {
		for _, service := range services {
			for _, s := range service.stages() {
				if w.latest(gates, s).gate == nil {
					return fmt.Errorf("the gate %s has not been seen", s.key)
				}
			}
		}
		return nil
	}))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return w.Check(ctx)
}

// Wait returns once the recording has ended.
func (w *Workload) Wait() error {
	w.receiver.Close()
	var errs []error
	for _, wait := range w.waits {
		errs = append(errs, wait())
	}
	return errors.Join(errs...)
}

// Check has one more release go through undisturbed, and then checks all that has happened.
func (w *Workload) Check(ctx context.Context) error {
	errs := []error{w.deliver(ctx)}
	h, err := w.history()
	found := check(h)
	var late []violation
	_ = eventually(ctx, func() error { // the violations say more
		h, _ = w.history()
		late = unreported(h, found.openings)
		if len(late) > 0 {
			return errors.New(string(late[0].rule))
		}
		return nil
	})
	violations := append(check(h).violations, late...)
	for _, v := range violations[:min(len(violations), 3)] {
		errs = append(errs, errors.New(h.explain(v)))
	}
	if len(violations) > 3 {
		errs = append(errs, fmt.Errorf("and %d more violations", len(violations)-3))
	}
	return errors.Join(append(errs, err)...)
}

// deliver helps a new revision of each service along, until the last stage's Deployment and a Pod run it.
func (w *Workload) deliver(ctx context.Context) error {
	revisions := map[string]string{}
	for _, s := range services {
		w.pushed[s.Name]++ // people may have interfered with the next one
		revisions[s.Name] = w.push(ctx, s)
		w.startPod(ctx, s.last(), revisions[s.Name])
	}
	var stuck service
	err := eventually(ctx, func() (err error) {
		for _, s := range services {
			revision := revisions[s.Name]
			if w.latest(gates, s.first()).revision != revision {
				w.promote(ctx, s.first(), revision)
			}
			for _, stage := range s.stages() {
				w.help(ctx, stage)
			}
			if w.latest(deployments, s.last()).revision != revision || !w.hasReleasedPod(release{s.last().key, revision}) {
				stuck, err = s, fmt.Errorf("%s %s has not been delivered", s.Name, revision)
			}
		}
		return err
	})
	if err != nil {
		h, _ := w.history()
		return fmt.Errorf("%w; the last failed write gave %v:\n%s", err, w.lastErr, h.tail(stuck.Name, 80)) //nolint:errorlint // that is no cause
	}
	return nil
}

// Summary counts what the checks had to go on. complete says that each way to open and to deploy was among it.
func (w *Workload) Summary() (text string, complete bool) {
	h, _ := w.history()
	found, by := check(h), map[string]int{}
	for _, o := range found.openings {
		by[o.reason]++
	}
	text = fmt.Sprintf("%d versions; openings: %d by the rules, %d by an override, %d by a rollback; %d images deployed, %d Pods released, %d notifications",
		len(h.versions), by[byRules], by[byOverride], by[byRollback], found.deployed, found.released, len(h.notifications))
	return text, min(by[byRules], by[byOverride], by[byRollback], found.deployed, found.released) > 0
}

func eventually(ctx context.Context, try func() error) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		err = try()
		return err == nil, nil
	})
	return err
}

func apply[T any](ctx context.Context, c *testenv.Cluster, template string, data T) error {
	var text strings.Builder
	if err := manifests.ExecuteTemplate(&text, template, data); err != nil {
		return err
	}
	return kubectl(ctx, c, text.String(), "apply", "--server-side", "-f", "-")
}

func kubectl(ctx context.Context, c *testenv.Cluster, stdin string, args ...string) error {
	cmd := c.Kubectl(ctx, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}
