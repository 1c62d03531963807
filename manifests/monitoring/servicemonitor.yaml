apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gate-controller
spec:
  # Gives job="gate-controller", which the rules and the dashboard select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: gate-controller
    # Leaves the Service to the chart's ServiceMonitor, if that is enabled.
    matchExpressions:
      - {key: gate.sh/own-monitor, operator: DoesNotExist}
  endpoints:
    - port: metrics
      interval: 30s
      # Keeps a gate's namespace from being replaced by the controller's.
      honorLabels: true
