package standin

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// Folder has the guide's files, and Rules is the one for Prometheus.
	Folder = "examples/promote"
	Rules  = Folder + "/api.rules"
	// ExampleURL is what the reader replaces with the address of their Prometheus.
	ExampleURL = "http://prometheus.monitoring.svc:9090"
)

var shorter = strings.NewReplacer("for: 30m", "for: 5s", "interval: 30s", "interval: 1s", "[5m]", "[5s]")

// CopyFiles copies Folder from one root to another, with the durations that must run out cut to seconds. It links the manifests.
func CopyFiles(from, to string) error {
	if err := os.CopyFS(filepath.Join(to, Folder), os.DirFS(filepath.Join(from, Folder))); err != nil {
		return err
	}
	if err := os.Symlink(filepath.Join(from, "manifests"), filepath.Join(to, "manifests")); err != nil {
		return err
	}
	return EditFiles(to, shorter.Replace)
}

// EditFiles rewrites each file of a copy.
func EditFiles(root string, edit func(string) string) error {
	files, err := os.ReadDir(filepath.Join(root, Folder))
	if err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(root, Folder, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(edit(string(text))), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// UsePrometheus puts an address into a copy's PrometheusSource.
func UsePrometheus(root, url string) error {
	return EditFiles(root, strings.NewReplacer(ExampleURL, url).Replace)
}
