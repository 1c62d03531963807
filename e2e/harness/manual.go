package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/testing/testenv"
)

// CodeBlocks lists the blocks of one language in a page, whose path starts at the top of the checkout.
func CodeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root, page))
	Must(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// StartScript runs a page's commands in dir, stopping at the first that fails.
func StartScript(s *Sandbox, dir, script string, env ...string) Waiter {
	s.T.Helper()
	path := strings.Join([]string{BinDir, s.Assets, os.Getenv("PATH")}, string(os.PathListSeparator))
	return s.StartWaiter(testenv.Command{
		Path: "bash", Args: []string{"-ec", `cd "$0"` + "\n" + script, dir},
		Env: append([]string{"PATH=" + path, "KUBECACHEDIR=" + s.T.TempDir()}, env...),
	})
}

// ExistingGate follows a gate that a script has made, from its present spec on.
func ExistingGate(s *Sandbox, namespace, name string) Gate {
	s.T.Helper()
	client := s.ClientFor(s.Parse(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: ` + namespace + `}}`))
	stored, err := client.Get(s.T.Context(), name, metav1.GetOptions{})
	Must(s.T, err)
	return Gate{Applied: &Applied{Unstructured: stored, Sandbox: s, Client: client}}.Current()
}

// Replaced replaces each text with the one that follows it, and fails if one is not there.
func Replaced(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		Must(t, Expect(strings.Contains(text, pairs[i]), "%q is missing from:\n%s", pairs[i], text))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
