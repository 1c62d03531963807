package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

func (o *evalOptions) namespace() (string, error) {
	if o.local {
		// The kubeconfig is left alone, so that the result is the same on every machine.
		return cmp.Or(*o.config.Namespace, metav1.NamespaceDefault), nil
	}
	namespace, _, err := o.config.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

// load returns the valid gates of the input, and what to judge them against.
func (o *evalOptions) load(ctx context.Context, errOut io.Writer, now time.Time) ([]manifest.Gate, dryrun.World, error) {
	namespace, err := o.namespace()
	if err != nil {
		return nil, nil, fmt.Errorf("read the kubeconfig (--local needs none): %w", err)
	}
	compiler, err := evaluator.LoadCompiler(o.readinessRules)
	if err != nil {
		return nil, nil, fmt.Errorf("--readiness-rules: %w", err)
	}
	documents, readErr := o.input.Read()
	given := len(documents)
	if !o.local {
		documents = slices.DeleteFunc(documents, func(d manifest.Document) bool { return d.GroupVersionKind().Group != v1alpha1.Group })
	}
	scopes := manifest.Scopes(documents)
	placeErr := scopes.Place(documents, namespace)
	gates, gateErr := manifest.Gates(ctx, documents, compiler)
	classes, classErr := manifest.Classes(ctx, documents, compiler)
	if err := errors.Join(readErr, placeErr, manifest.CheckNames(documents), manifest.CheckOthers(ctx, documents), classErr, gateErr); err != nil {
		return nil, nil, err
	}
	if len(gates) == 0 {
		return nil, nil, fmt.Errorf("the input has no Gate or ClusterGate of %s", v1alpha1.GroupVersion)
	}
	for _, d := range documents {
		if created := d.GetCreationTimestamp(); d.Is(v1alpha1.GateApprovalKind) && created.IsZero() {
			d.SetCreationTimestamp(metav1.NewTime(now))
		}
	}
	files, err := dryrun.NewFiles(documents, scopes)
	if err != nil {
		return nil, nil, err
	}
	if ignored := given - len(documents); ignored > 0 {
		note(errOut, "objects in the input that are not gates are ignored (%d); --local evaluates against them", ignored)
	}
	var world dryrun.World = files
	if !o.local {
		world, err = o.connect(ctx, gates, errOut)
	}
	if err == nil {
		err = dryrun.JoinClasses(ctx, gates, classes, world, compiler)
	}
	if err != nil {
		return nil, nil, err
	}
	unchecked, err := dryrun.ReadApprovals(ctx, gates, files, world)
	if unchecked && !o.local {
		note(errOut, "you may not read the admission policies, so approvals are taken at their word")
	}
	return gates, world, err
}

// connect reaches the cluster, and gives each gate the status of its live version.
func (o *evalOptions) connect(ctx context.Context, gates []manifest.Gate, errOut io.Writer) (*dryrun.Cluster, error) {
	config, err := o.config.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig (--local needs none): %w", err)
	}
	cluster, err := dryrun.NewCluster(config)
	if err != nil {
		return nil, err
	}
	for i := range gates {
		problem, err := cluster.Recall(ctx, &gates[i])
		if err != nil {
			return nil, err
		}
		if problem != nil {
			note(errOut, "%s is judged without its live outputs and latches: %s", gates[i].Title(), problem.Message)
		}
	}
	return cluster, nil
}
