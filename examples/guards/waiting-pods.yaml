# The Deployment's Pods are not scheduled until the ConfigMap "schema" reports their version.
# Needs a controller that runs with --release-pods.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: schema-migrated
spec:
  revision: v2.1.0
  targets:
    - name: Schema
      selector: {apiVersion: v1, kind: ConfigMap, name: schema}
      validators:
        - when: [{field: data.version, equals: "{{ .gate.spec.revision }}"}]
      # Replacement Pods wait too, so the gate stays open for this revision once it has opened.
      latch: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
      annotations:
        gate.sh/revision: v2.1.0
    spec:
      schedulingGates:
        - name: gate.sh/schema-migrated
      containers:
        - name: orders
          image: registry.example.com/orders:v2.1.0
