# This gate judges the Deployment, so both are in one wave. A release changes the revision and the image.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  labels: {gate.sh/locked: "true"}
spec:
  className: staging
  params: {app: api}
  revision: v2.0.0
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
