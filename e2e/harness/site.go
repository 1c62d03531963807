package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// siteVariable is the environment variable that tells tests of their site.
const siteVariable = "GATE_E2E_SITE"

// raceVariable, if it is set, has the programs built with the race detector. The tests themselves do not need it.
const raceVariable = "E2E_RACE"

// site is what is set up once for all tests of a run, whichever package they are in.
type site struct {
	BinDir string
	// Shared and Isolated are the folders of the two control planes.
	Shared, Isolated string
	// The addresses of the shared controller.
	MetricsAddr, ProbeAddr string
}

// WithSite builds the programs and starts the two control planes and the shared controller, for as long as
// use runs. The environment leads to them meanwhile.
func WithSite(use func() error) (err error) {
	undo := func(step func() error) { err = errors.Join(err, step()) }

	BinDir, err = os.MkdirTemp("", "gate-e2e-")
	if err != nil {
		return err
	}
	defer undo(func() error { return os.RemoveAll(BinDir) })
	if err := errors.Join(buildPrograms(), saveData()); err != nil {
		return err
	}

	shared, err := startCluster()
	if err != nil {
		return err
	}
	defer undo(shared.Stop)
	isolated, err := startCluster()
	if err != nil {
		return err
	}
	defer undo(isolated.Stop)
	c, err := launchController(shared.Kubeconfig, nil)
	if err != nil {
		return err
	}
	defer undo(c.ShutDown)
	if err := poll(c.Ready); err != nil {
		return fmt.Errorf("%w\n%s", err, c.Logs())
	}

	text, err := json.Marshal(site{BinDir, shared.Dir, isolated.Dir, c.MetricsAddr, c.ProbeAddr})
	if err := errors.Join(err, os.Setenv(siteVariable, string(text))); err != nil {
		return err
	}
	if err := use(); err != nil {
		return fmt.Errorf("%w; the shared controller's log ends:\n%s", err, LastLines(c.Logs(), 30))
	}
	return nil
}

// waitersDir has the plugin for the commands that keep running, such as wait.
func waitersDir() string { return filepath.Join(BinDir, "waiters") }

// buildPrograms leaves the race detector out of the plugin for commands that do one thing and end. It makes them ten
// times slower, and unit tests run what they do concurrently under it.
func buildPrograms() error {
	build := func(program, dir string, race bool) error {
		cmd := exec.CommandContext(context.Background(), "go", "build", fmt.Sprint("-race=", race), "-ldflags=-w", "-o", dir+"/", "./cmd/"+program)
		cmd.Dir = Root
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", program, err, out)
		}
		return nil
	}
	race := os.Getenv(raceVariable) != ""
	var builds errgroup.Group
	builds.Go(func() error { return build("gate-controller", BinDir, race) })
	builds.Go(func() error {
		return errors.Join(build("kubectl-gate", BinDir, false), build("kubectl-gate", waitersDir(), race))
	})
	return builds.Wait()
}
