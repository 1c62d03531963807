package harness

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
)

// Person runs kubectl in a sandbox with credentials of their own.
type Person struct {
	*Sandbox
	Name, OwnKubeconfig string
}

func (s *Sandbox) Person(name string, groups ...string) Person {
	config, err := s.User(name, groups...)
	return s.person(name, config, err)
}

func (s *Sandbox) Account(namespace, name string) Person {
	config, err := s.ServiceAccount(s.T.Context(), namespace, name)
	return s.person("system:serviceaccount:"+namespace+":"+name, config, err)
}

func (s *Sandbox) Admin() Person { return Person{s, "the administrator", s.Kubeconfig} }

func (s *Sandbox) person(name string, config *rest.Config, err error) Person {
	Must(s.T, err)
	kubeconfig, err := s.WriteKubeconfig(config)
	Must(s.T, err)
	return Person{s, name, kubeconfig}
}

func (p Person) Try(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(p.T.Context(), Patience)
	defer cancel()
	cmd := p.Kubectl(ctx, append(slices.Clone(args), "--namespace="+p.NS)...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+p.OwnKubeconfig, "PATH="+BinDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Stdin = strings.NewReader("# An older kubectl takes what starts with a brace for JSON.\n" + p.Expand(stdin))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Does runs a command, whose words have no spaces. Its input is the rest.
func (p Person) Does(command string, stdin ...string) string {
	p.T.Helper()
	out, err := p.Try(strings.Join(stdin, "\n---\n"), strings.Fields(command)...)
	Must(p.T, Expect(err == nil, "%s: kubectl %s: %v\n%s", p.Name, command, err, out))
	return out
}

func (p Person) IsRefused(why, command string, stdin ...string) {
	p.T.Helper()
	out, err := p.Try(strings.Join(stdin, "\n---\n"), strings.Fields(command)...)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited || !strings.Contains(out, why) {
		p.T.Errorf("%s: kubectl %s: want a refusal with %q, got %v:\n%s", p.Name, command, why, err, out)
	}
}

func (p Person) WaitUntilAllowed(verb, resource string) {
	p.T.Helper()
	Eventually(p.T, func() error {
		_, err := p.Try("", "auth", "can-i", verb, resource)
		return err
	})
}
