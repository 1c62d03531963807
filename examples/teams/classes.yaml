apiVersion: gate.sh/v1alpha1
kind: GateClass
metadata: {name: staging}
spec:
  parameters: [{name: app, type: string}]
  rules:
    targets:
      - name: App
        selector: {apiVersion: apps/v1, kind: Deployment, name: "{{ .gate.spec.params.app }}"}
        gracePeriod: 5m # for the autoscaler
        validators:
          - ready: {}
          - when: [{field: "spec.template.spec.containers[0].image", suffix: ":{{ .gate.spec.revision }}"}]
    when:
      - promql: &errors
          query: errors:ratio5m{namespace="{{ .gate.metadata.namespace }}", app="{{ .gate.spec.params.app }}", version="{{ .gate.spec.revision }}"}
        max: 0.01
    failWhen: [{promql: *errors, min: 0.1}]
    consolidation: {for: 30m}
    deadline: 2h
---
apiVersion: gate.sh/v1alpha1
kind: GateClass
metadata: {name: production}
spec:
  rules:
    targets:
      - name: Staging
        selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: "{{ .gate.metadata.name }}", namespace: "{{ .gate.metadata.namespace }}-staging"}
        validators: [{passed: {className: staging}}]
    when:
      - {dayOfWeek: {weekday: true}, timeZone: Europe/Berlin}
      - approval: {count: 2, groups: [sre]}
    allowRollback: {for: 1h}
