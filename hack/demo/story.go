package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/internal/testing/testenv"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	first = "v1.0.0"
	// failed is the plugin's exit code for a gate that waits in vain.
	failed = 3
)

// story follows docs/guides/promote.md, using only kubectl. After a command has gone wrong it does nothing more.
type story struct {
	cluster *testenv.Cluster
	service *standin.Service
	// dir has the copy of the guide's files, and bin the plugin.
	dir, bin string
	err      error
}

func (s *story) tell(ctx context.Context) error {
	s.say("Two gates. Staging's opens once a version has run well for a while: 5s here, 30m in docs/guides/promote.md.",
		"Production's opens for a version that has passed staging. No Pod can run here, so the demo plays the service.")
	s.kubectl(ctx, 0, "apply -f examples/promote/namespaces.yaml")
	if s.service.Exporter != nil {
		s.kubectl(ctx, 0, "apply -f examples/promote/source.yaml")
	}
	s.kubectl(ctx, 0, "apply -f examples/promote/staging.yaml -f examples/promote/production.yaml")

	s.say("1. " + first + " soaks in staging, and is let into production.")
	s.kubectl(ctx, 0, "apply -f examples/promote/api.yaml -n staging")
	s.kubectl(ctx, 0, "gate wait api -n staging --timeout=2m")
	s.kubectl(ctx, 0, "gate wait api -n production --timeout=2m")
	s.kubectl(ctx, 0, "apply -f examples/promote/api.yaml -n production")

	s.say("2. So is " + standin.Fragile + ".")
	s.deploy(ctx, "staging", standin.Fragile)
	s.promote(ctx, 0, "staging", standin.Fragile)
	s.promote(ctx, 0, "production", standin.Fragile)
	s.deploy(ctx, "production", standin.Fragile)

	if s.service.Exporter != nil {
		s.say("3. " + standin.Bad + " rolls out, but Prometheus sees a quarter of its requests fail. Production refuses it.")
	} else {
		s.say("3. " + standin.Bad + " fails to roll out in staging. Production refuses it.")
	}
	s.deploy(ctx, "staging", standin.Bad)
	s.promote(ctx, failed, "staging", standin.Bad)
	s.promote(ctx, failed, "production", standin.Bad)

	if s.service.Exporter != nil {
		s.say("4. Now " + standin.Fragile + " breaks in production. An alert fires, which would keep out even a good version.")
		s.service.Strain()
		s.kubectl(ctx, 0, "wait gate/api -n production --for=jsonpath={.status.queries[0].result}=False --timeout=2m")
		s.say("A rollback to " + first + " passes at once.")
	} else {
		s.say("4. A rollback to " + first + " passes at once, with no new soak.")
	}
	s.promote(ctx, 0, "production", first)
	s.deploy(ctx, "production", first)
	s.kubectl(ctx, 0, "get gates -A")
	if s.err != nil {
		return s.err
	}
	return s.checkHistories(ctx)
}

// checkHistories fails if a gate was ever closed by an error, since nothing in the story needs repair.
func (s *story) checkHistories(ctx context.Context) error {
	reasons, err := s.cluster.Kubectl(ctx, "get", "gates", "-A", "-o=jsonpath={.items[*].status.history[*].reason}").Output()
	if strings.Contains(string(reasons), v1alpha1.ReasonEvaluationError) {
		return fmt.Errorf("the gates' histories have an error: %s", reasons)
	}
	return err
}

func (s *story) say(lines ...string) {
	if s.err == nil {
		say(lines...)
	}
}

func (s *story) deploy(ctx context.Context, namespace, version string) {
	s.kubectl(ctx, 0, "set image deployment/api api=example.com/api:"+version+" -n "+namespace)
}

func (s *story) promote(ctx context.Context, wantCode int, namespace, version string) {
	s.kubectl(ctx, wantCode, "gate promote api "+version+" -n "+namespace+" --wait --timeout=2m")
}

func (s *story) kubectl(ctx context.Context, wantCode int, line string) {
	if s.err != nil {
		return
	}
	args := strings.Fields(line)
	fmt.Println("$ kubectl", quote(args...))
	cmd := s.cluster.Kubectl(ctx, args...)
	cmd.Env = append(cmd.Env, "PATH="+s.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, os.Stdout, os.Stderr
	err := cmd.Run()
	switch code := cmd.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		s.err = context.Cause(ctx)
	case code < 0:
		s.err = fmt.Errorf("kubectl %s: %w", line, err)
	case code != wantCode:
		s.err = fmt.Errorf("kubectl %s: exit code %d, want %d", line, code, wantCode)
	case code != 0:
		fmt.Printf("(exit code %d)\n", code)
	}
}
