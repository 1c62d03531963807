package deploy

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/pkg/evaluator"
)

// recipe applies the gate of a file in examples.
func recipe(s *Sandbox, name string) Gate {
	s.T.Helper()
	return Gate{Applied: s.Apply(RecipeText(s.T, name))}
}

// judgeOffline runs eval --local. Its exit code is 0 for open, 1 for closed and 2 for invalid.
func judgeOffline(t *testing.T, manifest string, flags ...string) (code int, output string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(BinDir, "kubectl-gate"), append([]string{"eval", "--local", "-f", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(manifest)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		t.Fatalf("kubectl-gate: %v\n%s", err, out)
	}
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestTimeRecipes(t *testing.T) {
	s := Shared(t)
	for name, want := range map[string]map[string]bool{
		"business-hours": {
			"2026-06-05T06:59:59Z": false,
			"2026-06-05T07:00:00Z": true, // a Friday, 09:00 in summer time
			"2026-06-05T15:00:00Z": true,
			"2026-06-05T15:00:01Z": false,
			"2026-06-06T12:00:00Z": false, // Saturday
			"2026-01-05T07:30:00Z": false, // a Monday, 08:30 in winter time
			"2026-01-05T08:00:00Z": true,
		},
		"holiday-freeze": {
			"2026-11-26T04:59:59Z": true,
			"2026-11-26T05:00:00Z": false, // midnight in New York
			"2026-12-01T04:59:59Z": false,
			"2026-12-01T05:00:00Z": true,
			"2030-12-25T12:00:00Z": false,
			"2031-01-03T04:59:59Z": false,
			"2031-01-03T05:00:00Z": true,
		},
	} {
		if recipe(s, name).WaitFor("a verdict", func(Status) bool { return true }).NextWindowChange == "" {
			t.Errorf("%s has no nextWindowChange", name)
		}
		for at, open := range want {
			if code, out := judgeOffline(t, RecipeText(t, name), "--at", at); code > 1 || (code == 0) != open {
				t.Errorf("%s at %s: exit code %d, want open = %t\n%s", name, at, code, open, out)
			}
		}
	}
}

func TestMigrationRecipe(t *testing.T) {
	s := Shared(t)
	job := s.RunningJob()
	job.Patch(`metadata: {labels: {app.kubernetes.io/version: 2.1.0}}`)
	g := recipe(s, "migration-job")
	g.WaitNotMet()
	job.PatchStatus(JobComplete)
	g.WaitOpened()

	g.Patch(`spec: {params: {version: 2.2.0}}`)
	g.WaitNotMet()
	job.Patch(`metadata: {labels: {app.kubernetes.io/version: 2.2.0}}`)
	g.WaitOpened()

	s.DeleteJob()
	AssertEqual(t, "state without the Job", g.WaitTarget("Migration", "Latched").State, Opened)

	job = s.RunningJob()
	job.Patch(`metadata: {labels: {app.kubernetes.io/version: 2.3.0}}`)
	g.Patch(`spec: {params: {version: 2.3.0}}`)
	job.PatchStatus(JobFailed)
	AssertStalled(t, g.WaitReason(Failed), true)
	for _, version := range []string{"2.3.1", "2.2.0"} { // a fix, and then a rollback
		g.Patch(`spec: {params: {version: ` + version + `}}`)
		AssertStalled(t, g.WaitFor("a verdict", func(s Status) bool { return s.HeldSince == "" }), false)
	}
	s.DeleteJob()
	job = s.RunningJob()
	job.Patch(`metadata: {labels: {app.kubernetes.io/version: 2.2.0}}`)
	job.PatchStatus(JobComplete)
	g.WaitOpened()
}

func TestLockstepRecipe(t *testing.T) {
	s := Shared(t)
	rolledOut := func(name, version string) *Applied {
		return s.Apply(fmt.Sprintf(`
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: %[1]s, labels: {app.kubernetes.io/version: %[2]s}}
			spec:
			  selector: {matchLabels: {app: a}}
			  template: {metadata: {labels: {app: a, app.kubernetes.io/version: %[2]s}}, spec: {containers: [{name: a, image: a}]}}
			status:
			  observedGeneration: 1
			  replicas: 1
			  updatedReplicas: 1
			  readyReplicas: 1
			  availableReplicas: 1
			  conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`, name, version))
	}
	frontend, backend := rolledOut("frontend", "1.3.0"), rolledOut("backend", "1.2.0")
	g := recipe(s, "versions-in-lockstep")
	AssertContains(t, g.WaitNotMet().Message(), "1.3.0", "1.2.0")

	rollOut := func(d *Applied, version string) {
		d.Patch(`spec: {template: {metadata: {labels: {app.kubernetes.io/version: ` + version + `}}}}`)
		d.PatchStatus(fmt.Sprintf(`{observedGeneration: %d}`, d.GetGeneration()))
	}
	backend.Patch(`metadata: {labels: {app.kubernetes.io/version: v1.3.0}}`)
	rollOut(backend, "v1.3.0")
	g.WaitOpened()

	// As after kubectl rollout undo, the Deployment's own label stays at the newer version.
	rollOut(backend, "1.2.0")
	AssertContains(t, g.WaitNotMet().Message(), "1.3.0", "1.2.0")
	rollOut(frontend, "1.2.0")
	g.WaitOpened()

	rollOut(frontend, "null")
	rollOut(backend, "null")
	g.WaitFor("an unreadable version", func(s Status) bool {
		return s.Reason() == Waiting && s.Target("Frontend").Status == "True" && s.Target("Backend").Status == "True"
	})
}

func TestDeletionRecipe(t *testing.T) {
	s := Shared(t)
	pod := s.Apply(`
		apiVersion: v1
		kind: Pod
		metadata: {name: old, labels: {track: old}, finalizers: [e2e.example/hold]}
		spec: {containers: [{name: a, image: a}]}`)
	g := recipe(s, "wait-for-deletion")
	g.WaitNotMet()
	marker := s.Marker(On(`{apiVersion: v1, kind: Pod, name: marker}`))
	marker.WaitNotMet()
	pod.Delete()
	s.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: marker}, spec: {containers: [{name: a, image: a}]}}`)
	marker.WaitOpened()
	g.Current().AssertStates(Closed)

	pod.Patch(`metadata: {finalizers: null}`)
	g.WaitOpened()
}

// yamlDocuments splits a stream, leaving out documents that hold only comments.
func yamlDocuments(t *testing.T, text string) (documents []string) {
	t.Helper()
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents
		}
		Must(t, err)
		if data, err := yaml.YAMLToJSON(document); err != nil || string(data) != "null" {
			documents = append(documents, string(document))
		}
	}
}

var isGateManifest = regexp.MustCompile(`(?m)^kind: (Gate|ClusterGate|GateClass)$`)

// exampleManifests maps each YAML file under examples to its objects. Charts are left to the tests that run Helm.
func exampleManifests(t *testing.T) map[string][]string {
	t.Helper()
	examples, found := os.DirFS(filepath.Join(Root, "examples")), map[string][]string{}
	Must(t, fs.WalkDir(examples, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			if _, err := fs.Stat(examples, path+"/Chart.yaml"); err == nil {
				return fs.SkipDir
			}
		} else if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
			text, err := fs.ReadFile(examples, path)
			found[path] = yamlDocuments(t, string(text))
			return err
		}
		return nil
	}))
	return found
}

// manualGates maps each page of the manual to the whole gates and classes that it prints.
func manualGates(t *testing.T) map[string][]string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(Root, "docs", "*", "*.md"))
	Must(t, err)
	blocks, found := regexp.MustCompile("(?ms)^```yaml\n(.*?)^```"), map[string][]string{}
	for _, page := range append(pages, filepath.Join(Root, "README.md")) {
		text, err := os.ReadFile(page)
		Must(t, err)
		for _, block := range blocks.FindAllStringSubmatch(string(text), -1) {
			for _, manifest := range yamlDocuments(t, block[1]) {
				if isGateManifest.MatchString(manifest) {
					found[page] = append(found[page], manifest)
				}
			}
		}
	}
	return found
}

// compileAlone does not follow a gate to its class.
func compileAlone(t *testing.T, u *unstructured.Unstructured) error {
	whole, err := u.MarshalJSON()
	Must(t, err)
	if u.GetKind() == "GateClass" {
		return evaluator.Compiler{}.CompileClass(whole).Err()
	}
	spec, err := json.Marshal(u.Object["spec"])
	Must(t, err)
	if program := evaluator.Compile(spec); !program.LacksClass() {
		return program.Err()
	}
	return nil
}

func TestEveryExampleAndEveryGateInTheManualApplies(t *testing.T) {
	// This plane has no controller, so nothing calls the endpoints that examples name.
	cluster := Dedicated(t)
	Must(t, cluster.InstallCRDs(filepath.Join("testdata", "integrations")))
	for _, sources := range []map[string][]string{exampleManifests(t), manualGates(t)} {
		if len(sources) == 0 {
			t.Error("found nothing to apply")
		}
		for source, manifests := range sources {
			s := cluster.Sandbox(t)
			for _, manifest := range manifests {
				u := s.Parse(manifest)
				if strings.HasSuffix(u.GroupVersionKind().Group, ".fluxcd.io") {
					continue // the integration tests have Flux's own CRDs
				}
				if namespace := u.GetNamespace(); namespace != "" {
					s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `}}`)
				}
				if _, err := s.TryApply(u); err != nil {
					t.Errorf("%s: %s %s is refused: %v", source, u.GetKind(), u.GetName(), err)
				}
				if !isGateManifest.MatchString(manifest) {
					continue
				}
				if err := compileAlone(t, u); err != nil {
					t.Errorf("%s: %s %s is invalid: %v", source, u.GetKind(), u.GetName(), err)
				}
			}
		}
	}
}
