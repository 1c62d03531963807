# Open while Prometheus has no critical alert firing for this namespace. Silences in Alertmanager do not count.
# It needs a PrometheusSource named default that selects the namespace, like promote/source.yaml.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: no-alert-firing
spec:
  when:
    # An empty answer is believed only while the source's heartbeat has data. By default any target that is up
    # will do, even Prometheus itself, so narrow the heartbeat to what your alerts depend on.
    - promql:
        query: |
          ALERTS{alertstate="firing", severity="critical", namespace="{{ .gate.metadata.namespace }}"}
          # After a restart of Prometheus, an alert that was firing is pending again,
          or ALERTS{alertstate="pending", severity="critical", namespace="{{ .gate.metadata.namespace }}"}
            and ignoring (alertstate) last_over_time(ALERTS{alertstate="firing", severity="critical", namespace="{{ .gate.metadata.namespace }}"}[1d])
          # and before that it is missing, until the rules have run.
          or last_over_time(ALERTS{alertstate="firing", severity="critical", namespace="{{ .gate.metadata.namespace }}"}[1d] offset 5m)
            unless on () last_over_time(up[3m] offset 2m)
        interval: 30s
      notExists: true
