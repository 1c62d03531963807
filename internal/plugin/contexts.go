package plugin

import (
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"gate.sh/controller/internal/inspect"
)

// otherClusterTimeout keeps a cluster that is down from holding a command up for long.
const otherClusterTimeout = 10 * time.Second

// finder goes on into another cluster if the kubeconfig has a context of its name.
func (c *cluster) finder() *inspect.Finder {
	return inspect.NewFinder(c.client).WithContexts(func(name string) (dynamic.Interface, error) {
		// The flags are for this cluster, so no credential among them may go to another.
		stored, err := c.loader.RawConfig()
		if err != nil || stored.Contexts[name] == nil {
			return nil, err
		}
		config, err := clientcmd.NewNonInteractiveClientConfig(stored, name, &clientcmd.ConfigOverrides{}, c.loader.ConfigAccess()).ClientConfig()
		if err != nil {
			return nil, err
		}
		config.QPS, config.Timeout = -1, otherClusterTimeout
		return dynamic.NewForConfig(config)
	})
}
