apiVersion: gate.sh/v1alpha1
kind: RemoteCluster
metadata:
  name: staging
spec:
  server: https://staging.example.com:6443
  caBundle: "" # the PEM of its certificate authority
  tokenFrom: {secretRef: {namespace: gate-system, name: staging, key: token}}
  namespaceSelector: {}
