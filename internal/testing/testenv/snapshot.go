package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Snapshot copies etcd's data, for which it restarts the control plane. restore goes back to that copy, with no bump
// of etcd's revision.
func (c *Cluster) Snapshot(ctx context.Context) (restore func() error, _ error) {
	data, saved := c.env.ControlPlane.Etcd.DataDir, filepath.Join(c.Dir, "etcd-snapshot")
	restore = func() error {
		return c.whileStopped(ctx, func() error { return errors.Join(os.RemoveAll(data), os.Rename(saved, data)) })
	}
	return restore, c.whileStopped(ctx, func() error { return os.CopyFS(saved, os.DirFS(data)) })
}

func (c *Cluster) whileStopped(ctx context.Context, change func() error) error {
	api, etcd := c.env.ControlPlane.APIServer, c.env.ControlPlane.Etcd
	for _, step := range []func() error{api.Stop, etcd.Stop, change, etcd.Start, api.Start} {
		if err := step(); err != nil {
			return fmt.Errorf("restart the control plane: %w\n%s", err, tail(c.logPath(), 2000))
		}
	}
	return c.waitReady(ctx)
}
