//go:build linux

// The image's programs are for Linux, so only Linux can run them.

package install

import (
	"debug/elf"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

const releaseVersion = "v0.0.0-e2e"

func TestReleasedProgramsOpenAGate(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(t *testing.T, dir string){
		"from the image":             unpackImage,
		"from an archive":            unpackArchive,
		"from go install in a clone": installFromClone,
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := Isolated(t), t.TempDir()
			install(t, dir)
			kubeconfig := []string{"KUBECONFIG=" + s.Kubeconfig}
			// The shell leaves the checkout, so that the controller cannot lean on a file in it.
			process, err := testenv.StartProcess(testenv.Command{
				Path: "sh",
				Args: []string{"-c", `cd "$0" && exec ./gate-controller "$@"`, dir, "--namespaces=" + s.NS,
					"--metrics-bind-address=127.0.0.1:0", "--health-probe-bind-address=127.0.0.1:0"},
				Env: kubeconfig,
			})
			Must(t, err)
			t.Cleanup(func() {
				if err := process.Stop(); err != nil || t.Failed() {
					t.Errorf("the controller ended with %v:\n%s", err, process.Logs())
				}
			})

			l := s.Lamp("lamp", Dark)
			g := s.Gate("released", OnLamp("lamp"))
			g.WaitNotMet()
			l.Set(Lit)
			g.WaitOpened()
			runInDir(t, dir, kubeconfig, "./kubectl-gate", "wait", "released", "--namespace="+s.NS, "--timeout="+Patience.String())
		})
	}
}

func runInDir(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// makeRelease runs a make target for this platform alone, and without -trimpath, which would
// compile every dependency again. It returns the output directory.
func makeRelease(t *testing.T, target string) string {
	t.Helper()
	out := t.TempDir()
	// MAKEFLAGS would carry the variables of an outer make, such as PUSH.
	runInDir(t, Root, []string{"MAKEFLAGS="}, "make", target, "DIST="+out, "VERSION="+releaseVersion,
		"PLATFORMS=linux/"+runtime.GOARCH, "PUSH=", "RELEASE_FLAGS=--trimpath=false")
	return out
}

func unpackImage(t *testing.T, dir string) {
	path := filepath.Join(makeRelease(t, "image"), "image")
	top, err := layout.ImageIndexFromPath(path)
	Must(t, err)
	tags, err := top.IndexManifest()
	Must(t, err)
	index, err := top.ImageIndex(tags.Manifests[0].Digest)
	Must(t, err)
	platforms, err := index.IndexManifest()
	Must(t, err)
	image, err := index.Image(platforms.Manifests[0].Digest)
	Must(t, err)
	manifest, err := image.Manifest()
	Must(t, err)
	for _, layer := range manifest.Layers {
		runInDir(t, dir, nil, "tar", "-xzf", filepath.Join(path, "blobs", layer.Digest.Algorithm, layer.Digest.Hex))
	}
	roots, err := os.ReadFile(filepath.Join(dir, "etc/ssl/certs/ca-certificates.crt"))
	Must(t, err)
	AssertContains(t, string(roots), "BEGIN CERTIFICATE")
	assertReleaseBuild(t, dir)
}

func unpackArchive(t *testing.T, dir string) {
	out := makeRelease(t, "dist")
	runInDir(t, out, nil, "sha256sum", "-c", "checksums.txt")
	runInDir(t, dir, nil, "tar", "-xzf", filepath.Join(out, "gate-controller_"+releaseVersion+"_linux_"+runtime.GOARCH+".tar.gz"))
	assertReleaseBuild(t, dir)
}

// installFromClone builds what is committed, and then removes the source.
func installFromClone(t *testing.T, dir string) {
	checkout, err := filepath.Abs(Root)
	Must(t, err)
	clone := filepath.Join(checkout, "bin", "clone") // the same each time, or the build cache would be of no use
	Must(t, errors.Join(os.RemoveAll(clone), os.MkdirAll(clone, 0o755)))
	runInDir(t, clone, nil, "git", "clone", "--depth=1", (&url.URL{Scheme: "file", Path: checkout}).String(), ".")
	runInDir(t, clone, []string{"GOBIN=" + dir}, "go", "install", "./cmd/...")
	Must(t, os.RemoveAll(clone))
}

// assertReleaseBuild checks that the programs are static and stripped, and carry the version.
func assertReleaseBuild(t *testing.T, dir string) {
	t.Helper()
	for _, program := range []string{"gate-controller", "kubectl-gate"} {
		binary, err := elf.Open(filepath.Join(dir, program))
		Must(t, err)
		needsLoader := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
		AssertEqual(t, program+" needs a dynamic loader", needsLoader, false)
		AssertEqual(t, program+" has a symbol table", binary.Section(".symtab") != nil, false)
		Must(t, binary.Close())
	}
	AssertEqual(t, "version", strings.TrimSpace(runInDir(t, dir, nil, "./gate-controller", "--version")), "gate-controller "+releaseVersion)
}
