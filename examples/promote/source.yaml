apiVersion: gate.sh/v1alpha1
kind: PrometheusSource
metadata:
  name: default
spec:
  url: http://prometheus.monitoring.svc:9090
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: [staging, europe, asia]}
