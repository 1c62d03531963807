apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  namespace: europe
  labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}
spec:
  follow: {target: Staging}
  targets:
    - name: Staging
      selector: {cluster: staging, apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: staging, name: api-verified}
      validators: [{passed: {}}]
  when: [{approval: {count: 2, groups: [sre]}}]
  allowRollback: {for: 1h, whenFailed: api-verified}
  guards: [{repository: example.com/api}]
  updates:
    - object: {apiVersion: apps/v1, kind: Deployment, name: api}
      field: spec.template.spec.containers[name=api].image
      value: "example.com/api:{{ .gate.spec.revision }}"
