package standin

import (
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Host is that of both clusters.
const Host = "127.0.0.1"

// UseClusters puts staging's address into a copy's RemoteCluster, and writes the reader's kubeconfig beside the copy.
func UseClusters(root string, staging, production *rest.Config) (kubeconfig string, _ error) {
	config := clientcmdapi.NewConfig()
	for name, c := range map[string]*rest.Config{"staging": staging, "production": production} {
		config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Host, CertificateAuthorityData: c.CAData}
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: c.CertData, ClientKeyData: c.KeyData}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	config.CurrentContext, kubeconfig = "production", filepath.Join(root, "kubeconfig")
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		return "", err
	}
	return kubeconfig, EditFiles(root, strings.NewReplacer("https://staging.example.com:6443", staging.Host, `caBundle: ""`, fmt.Sprintf("caBundle: %q", staging.CAData)).Replace)
}
