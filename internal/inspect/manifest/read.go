// Package manifest reads Kubernetes objects from files, and checks gates as the API server would.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Input says what to read.
type Input struct {
	// Paths are files, folders, or Stdin.
	Paths []string
	// Recursive descends into the folders inside a folder, but for hidden ones.
	Recursive bool
	Stdin     io.Reader
}

// Read returns the objects in order, with lists flattened. It goes on after an error, so that one
// run reports every file, and returns what it could read beside the errors.
func (s Input) Read() ([]Document, error) {
	var documents []Document
	var errs []error
	seen := map[string]bool{}
	for _, path := range s.Paths {
		files, err := s.expand(path)
		errs = append(errs, err)
		for _, file := range files {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean] = true
				found, err := s.readFile(file)
				documents, errs = append(documents, found...), append(errs, err)
			}
		}
	}
	return documents, errors.Join(errs...)
}

func (s Input) readFile(path string) ([]Document, error) {
	if path == Stdin {
		data, err := io.ReadAll(s.Stdin)
		if err != nil {
			return nil, fmt.Errorf("read standard input: %w", err)
		}
		return Parse("standard input", data)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// expand lists the manifests in a folder. Any other path stands for itself.
func (s Input) expand(root string) ([]string, error) {
	if info, err := os.Stat(root); root == Stdin || err != nil || !info.IsDir() {
		return []string{root}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case entry.IsDir() && (hidden || !s.Recursive):
			return fs.SkipDir
		case !entry.IsDir() && !hidden && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err != nil {
		return files, fmt.Errorf("%s: %w", root, err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the folder has no .yaml, .yml or .json file; -R reads the folders inside it", root)
	}
	return files, nil
}
