apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  namespace: asia
  labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}
spec:
  follow: {target: Europe}
  targets:
    - name: Europe
      selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: europe, name: api-verified}
      validators: [{passed: {}}]
    # Keeps out a version that staging has withdrawn, or that someone has rejected in Europe.
    - name: Approved
      selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: europe, name: api}
      validators: [{passed: {}}]
  allowRollback: {for: 1h, whenFailed: api-verified}
  guards: [{repository: example.com/api}]
  updates:
    - object: {apiVersion: apps/v1, kind: Deployment, name: api}
      field: spec.template.spec.containers[name=api].image
      value: "example.com/api:{{ .gate.spec.revision }}"
