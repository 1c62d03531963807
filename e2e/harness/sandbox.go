package harness

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// Sandbox is one test's namespace. In the YAML that its methods take, $NS stands for that
// namespace and leading tabs are dropped, so that manifests can be indented with the code.
type Sandbox struct {
	*Plane
	T  *testing.T
	NS string
}

var (
	// runID keeps apart the namespaces of packages that use one control plane in turn.
	runID       = rand.String(5)
	namespaces  atomic.Int64
	leadingTabs = regexp.MustCompile(`(?m)^\t+`)
)

// Shared gives a parallel test a namespace that the shared controller serves.
func Shared(t *testing.T, extra ...Weight) *Sandbox {
	t.Helper()
	admit(t, extra)
	return sharedPlane.Sandbox(t)
}

// Isolated gives a parallel test a namespace that no controller serves until it starts one.
func Isolated(t *testing.T, extra ...Weight) *Sandbox {
	t.Helper()
	admit(t, extra)
	return isolatedPlane.Sandbox(t)
}

// Dedicated gives a parallel test a whole control plane, with no controller. It costs seconds of CPU.
func Dedicated(t *testing.T, extra ...Weight) *Sandbox {
	t.Helper()
	admit(t, append(extra, controlPlane))
	return newCluster(t)
}

// OtherCluster gives a Dedicated test a second control plane.
func (s *Sandbox) OtherCluster() *Sandbox { return newCluster(s.T) }

func newCluster(t *testing.T) *Sandbox {
	t.Helper()
	cluster, err := startCluster()
	Must(t, err)
	t.Cleanup(func() { Must(t, cluster.Stop()) })
	p, err := watchPlane(cluster)
	Must(t, err)
	t.Cleanup(p.stopWatching)
	return p.Sandbox(t)
}

// Sandbox makes another namespace. It is never deleted: nothing here would finalize it.
func (p *Plane) Sandbox(t *testing.T) *Sandbox {
	t.Helper()
	Must(t, TouchSources())
	s := &Sandbox{Plane: p, T: t, NS: fmt.Sprintf("e2e-%s-%04d", runID, namespaces.Add(1))}
	_, err := p.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.NS}}, metav1.CreateOptions{})
	Must(t, err)
	return s
}

func (s *Sandbox) Expand(text string) string {
	return strings.ReplaceAll(leadingTabs.ReplaceAllString(text, ""), "$NS", s.NS)
}

func (s *Sandbox) JSON(text string) []byte {
	s.T.Helper()
	data, err := yaml.YAMLToJSONStrict([]byte(s.Expand(text)))
	Must(s.T, err)
	return data
}

func (s *Sandbox) Parse(manifest string) *unstructured.Unstructured {
	s.T.Helper()
	u := &unstructured.Unstructured{}
	Must(s.T, u.UnmarshalJSON(s.JSON(manifest)))
	return u
}

// ClientFor waits for a kind to be served. Objects go to the sandbox unless they name a namespace.
func (s *Sandbox) ClientFor(u *unstructured.Unstructured) dynamic.ResourceInterface {
	s.T.Helper()
	var resource metav1.APIResource
	Eventually(s.T, func() (err error) {
		resource, err = s.resource(u.GroupVersionKind())
		return err
	})
	client := s.dynamic.Resource(u.GroupVersionKind().GroupVersion().WithResource(resource.Name))
	if !resource.Namespaced {
		return client
	}
	if u.GetNamespace() != "" {
		return client.Namespace(u.GetNamespace())
	}
	return client.Namespace(s.NS)
}

// Apply creates or updates one object, and then writes its status if the manifest has one.
func (s *Sandbox) Apply(manifest string) *Applied {
	s.T.Helper()
	o, err := s.TryApply(s.Parse(manifest))
	Must(s.T, err)
	return o
}

func (s *Sandbox) TryApply(u *unstructured.Unstructured) (*Applied, error) {
	s.T.Helper()
	client, options := s.ClientFor(u), metav1.ApplyOptions{FieldManager: "e2e", Force: true}
	stored, err := client.Apply(s.T.Context(), u.GetName(), u, options)
	if _, ok := u.Object["status"]; ok && err == nil {
		stored, err = client.ApplyStatus(s.T.Context(), u.GetName(), u, options)
	}
	return &Applied{Unstructured: stored, Sandbox: s, Client: client}, err
}

// CreateMany creates n copies of an object, named by adding -0000, -0001 and so on.
func (s *Sandbox) CreateMany(n int, template *unstructured.Unstructured) []*Applied {
	s.T.Helper()
	client, objects := s.ClientFor(template), make([]*Applied, n)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range n {
		u := template.DeepCopy()
		u.SetName(fmt.Sprintf("%s-%04d", u.GetName(), i))
		group.Go(func() error {
			stored, err := client.Create(s.T.Context(), u, metav1.CreateOptions{})
			objects[i] = &Applied{Unstructured: stored, Sandbox: s, Client: client}
			return err
		})
	}
	Must(s.T, group.Wait())
	return objects
}

// RunKubectl runs in the sandbox's namespace, with the built binaries on PATH as plugins.
func (s *Sandbox) RunKubectl(args ...string) string {
	s.T.Helper()
	out, err := s.TryKubectl(args...)
	if err != nil {
		s.T.Fatalf("kubectl %q: %v\n%s", args, err, out)
	}
	return out
}

func (s *Sandbox) TryKubectl(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.T.Context(), Patience)
	defer cancel()
	cmd := s.Kubectl(ctx, append(args, "--namespace="+s.NS)...)
	cmd.Env = append(cmd.Env, "PATH="+strings.Join([]string{BinDir, s.Assets, os.Getenv("PATH")}, string(os.PathListSeparator)))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Applied is something that a test created, as the test last wrote it.
type Applied struct {
	*unstructured.Unstructured
	Sandbox *Sandbox
	Client  dynamic.ResourceInterface
}

// Patch sends a merge patch, written in YAML.
func (o *Applied) Patch(patch string, subresource ...string) {
	t := o.Sandbox.T
	t.Helper()
	stored, err := o.Client.Patch(t.Context(), o.GetName(), types.MergePatchType, o.Sandbox.JSON(patch), metav1.PatchOptions{}, subresource...)
	Must(t, err)
	o.Unstructured = stored
}

func (o *Applied) PatchStatus(status string) {
	o.Sandbox.T.Helper()
	o.Patch("status: "+status, "status")
}

func (o *Applied) Delete() {
	o.Sandbox.T.Helper()
	Must(o.Sandbox.T, o.Client.Delete(o.Sandbox.T.Context(), o.GetName(), metav1.DeleteOptions{}))
}

func (o *Applied) WaitGone() {
	o.Sandbox.T.Helper()
	Eventually(o.Sandbox.T, func() error {
		_, err := o.Client.Get(o.Sandbox.T.Context(), o.GetName(), metav1.GetOptions{})
		return Expect(apierrors.IsNotFound(err), "%s is not gone: %v", o.GetName(), err)
	})
}

// RunCases runs parallel subtests in this sandbox's namespace, so that they share its controller.
// Each gets a name for its objects.
func (s *Sandbox) RunCases(cases map[string]func(s *Sandbox, name string)) {
	n := 0
	for title, run := range cases {
		n++
		name := fmt.Sprintf("case-%d", n)
		s.T.Run(title, func(t *testing.T) {
			t.Parallel()
			run(&Sandbox{Plane: s.Plane, T: t, NS: s.NS}, name)
		})
	}
}
