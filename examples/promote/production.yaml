apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  namespace: production
spec:
  revision: v1.0.0
  targets:
    - name: Staging
      selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: api, namespace: staging}
      validators:
        - passed: {}
  when:
    - promql:
        query: |
          ALERTS{alertstate="firing", namespace="production"}
          # After a restart of Prometheus, an alert that was firing is pending again,
          or ALERTS{alertstate="pending", namespace="production"}
            and ignoring (alertstate) last_over_time(ALERTS{alertstate="firing", namespace="production"}[1d])
          # and before that it is missing, until the rules have run.
          or last_over_time(ALERTS{alertstate="firing", namespace="production"}[1d] offset 5m)
            unless on () last_over_time(up[3m] offset 2m)
        interval: 30s
      notExists: true
  allowRollback: {for: 1h}
