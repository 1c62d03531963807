package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Install applies the shipped kustomization, with the components that are named.
func (c *Cluster) Install(ctx context.Context, components ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(c.Dir, "manifests-")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "manifests"))); err != nil {
		return err
	}
	file := filepath.Join(dir, "kustomization.yaml")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, fmt.Appendf(text, "components: [%s]\n", strings.Join(components, ", ")), 0o600); err != nil {
		return err
	}
	if out, err := c.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "-k", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("install: %w\n%s", err, out)
	}
	return nil
}
