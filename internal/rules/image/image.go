// Package image gives each repository one name, however it is spelled. The guards' policy does the same in CEL, and
// a test holds the two together.
package image

import (
	_ "crypto/sha256" // without which the library refuses digests
	"slices"
	"strings"

	"github.com/distribution/reference"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// hubHosts serve Docker Hub too, although the library takes them for other registries.
var hubHosts = []string{"docker.io", "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"}

// FullName starts with the registry's host, such as docker.io/library/nginx. It is empty if no image can have the name.
func FullName(repository v1alpha1.Repository) string {
	named, err := reference.ParseNormalizedNamed(string(repository))
	if err != nil {
		return ""
	}
	host := strings.ToLower(reference.Domain(named))
	if reference.Domain(named) != hubHosts[0] && slices.Contains(hubHosts, host) {
		return FullName(v1alpha1.Repository(hubHosts[0] + "/" + reference.Path(named)))
	}
	return host + "/" + reference.Path(named)
}

// GuardedNames are the full names of a guard's repository and of its mirrors.
func GuardedNames(guard v1alpha1.Guard) (names []string) {
	for _, repository := range append([]v1alpha1.Repository{guard.Repository}, guard.Mirrors...) {
		if name := FullName(repository); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Split gives an image's full name, and its tag or else its digest. Both are empty if it is no image.
func Split(image string) (fullName, version string) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", ""
	}
	if tagged, ok := named.(reference.Tagged); ok {
		version = tagged.Tag()
	} else if digested, ok := named.(reference.Digested); ok {
		version = digested.Digest().String()
	}
	return FullName(v1alpha1.Repository(named.Name())), version
}
