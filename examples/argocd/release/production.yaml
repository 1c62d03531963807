# This gate guards the Deployment, so it comes a wave earlier. A release changes the revision and the image.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  className: production
  revision: v2.0.0
  guards: [{repository: registry.example.com/shop/api}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example.com/shop/api:v2.0.0
