# Argo CD applies wave 0, the default, only once the gate in wave -1 is open.
# Needs the health check in manifests/argocd.
# The guard stops the syncs that leave the gate out, if the namespace has the label gate.sh/guards=enforced.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: database-credentials
  labels:
    gate.sh/guarding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  targets:
    # Made by something outside this Application, such as a database operator.
    - name: Credentials
      selector: {apiVersion: v1, kind: Secret, name: database}
  guards:
    - {kind: Deployment, name: orders}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: orders
          image: registry.example.com/orders:1.0.0
          envFrom:
            - secretRef: {name: database}
