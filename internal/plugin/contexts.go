package plugin

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"gate.sh/controller/internal/inspect"
)

// finder goes on into another cluster if the kubeconfig has a context of its name.
func (c *cluster) finder() *inspect.Finder { return inspect.NewFinder(c.client, c.context) }

// context is an inspect.Contexts. The flags are for this cluster, so no credential among them may go to another.
func (c *cluster) context(name string) (*rest.Config, error) {
	stored, err := c.loader.RawConfig()
	if err != nil || stored.Contexts[name] == nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(stored, name, &clientcmd.ConfigOverrides{}, c.loader.ConfigAccess()).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}
