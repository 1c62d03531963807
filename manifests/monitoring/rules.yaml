apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gate-controller
spec:
  groups:
    # For whoever runs the controller. The namespace label is the controller's.
    - name: gate-controller
      rules:
        - alert: GateControllerDown
          expr: absent(up{job="gate-controller"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of the gate controller answers scrapes, so gates may be out of date.
            runbook: docs/operating/runbook.md#gatecontrollerdown
        - alert: GateShardUnowned
          expr: max by (namespace, shard) (gate_shard_owned{job="gate-controller"}) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica holds shard {{ $labels.shard }}, so its gates neither open nor close.
            runbook: docs/operating/runbook.md#gateshardunowned
        - alert: GateStatusWritesFailing
          expr: |
            sum by (namespace) (rate(gate_status_writes_total{job="gate-controller", outcome="error"}[5m]))
              / sum by (namespace) (rate(gate_status_writes_total{job="gate-controller"}[5m])) > 0.1
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value | humanizePercentage }} of the writes to gates' status fail."
            runbook: docs/operating/runbook.md#gatestatuswritesfailing
        - alert: GateWatchStale
          expr: sum by (namespace, group, kind) (gate_informers_unhealthy{job="gate-controller"}) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A watch on {{ $labels.kind }} is interrupted or forbidden, so gates cannot open on that kind.
            runbook: docs/operating/runbook.md#gatewatchstale
        - alert: GateReactionsSlow
          expr: |
            histogram_quantile(0.99,
              sum by (namespace, le) (rate(gate_reaction_duration_seconds_bucket{job="gate-controller"}[5m]))) > 5
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The slowest 1% of changes take {{ $value | humanizeDuration }} or more to reach a gate's status.
            runbook: docs/operating/runbook.md#gatereactionsslow
        - alert: GatePrometheusSourceFailing
          expr: |
            sum by (namespace, source) (rate(gate_promql_queries_total{job="gate-controller", outcome=~"error|refused"}[5m]))
              / sum by (namespace, source) (rate(gate_promql_queries_total{job="gate-controller"}[5m])) > 0.1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanizePercentage }} of the queries to the PrometheusSource {{ $labels.source }} fail, so its gates cannot open."
            runbook: docs/operating/runbook.md#gateprometheussourcefailing
        - alert: GateClassInvalid
          expr: min by (namespace, name) (gate_class_valid{job="gate-controller"}) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The GateClass {{ $labels.name }} does not compile, so all of its gates are closed.
            runbook: docs/operating/runbook.md#gateclassinvalid
        - alert: GatePodReleasesFailing
          expr: sum by (namespace) (rate(gate_pod_releases_total{job="gate-controller", outcome="error"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Some Pods cannot be released, although their gates are open.
            runbook: docs/operating/runbook.md#gatepodreleasesfailing
    # For the gates' owners. The namespace label is the gate's, and absent for ClusterGates.
    # Each rule drops the replica's labels, so that a handover does not restart its clock.
    - name: gates
      rules:
        - alert: GateStalled
          expr: sum by (namespace) (gate_stalled_gates{job="gate-controller"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: '{{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} have failed or have an invalid spec.'
            runbook: docs/operating/runbook.md#gatestalled
        - alert: GateInError
          expr: sum by (namespace) (gate_gates{job="gate-controller", reason=~"EvaluationError|ExternalCallFailed|OverBudget|ClassNotFound"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: '{{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} are closed because they cannot be judged.'
            runbook: docs/operating/runbook.md#gateinerror
        - alert: GateBudgetNearlyUsed
          expr: |
            max by (namespace, budget) (gate_budget_wanted{job="gate-controller"})
              / on (budget) group_left min by (budget) (gate_budget_limit{job="gate-controller"}) > 0.9
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The gates in {{ $labels.namespace }} want {{ $value | humanizePercentage }} of their budget {{ $labels.budget }}. Past 100%, the newest are refused.
            runbook: docs/operating/runbook.md#gatebudgetnearlyused
        - alert: GateFlapping
          expr: changes(max by (namespace, name) (gate_last_transition_timestamp_seconds{job="gate-controller"})[15m:30s]) > 6
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The gate {{ $labels.name }} opened or closed at least {{ $value }} times in 15 minutes.
            runbook: docs/operating/runbook.md#gateflapping
        - alert: GateNotEnforced
          expr: sum by (namespace) (gate_unenforced_gates{job="gate-controller"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: 'The guards or locks of {{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} stop nobody.'
            runbook: docs/operating/runbook.md#gatenotenforced
        - alert: GateRecordsFailing
          expr: sum by (namespace) (gate_unrecorded_gates{job="gate-controller"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: 'The records of {{ $value }} gates in {{ $labels.namespace }} cannot be written.'
            runbook: docs/operating/runbook.md#gaterecordsfailing
        - alert: GateNotifierFailing
          expr: max by (namespace, name) (gate_notifier_failing{job="gate-controller"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: 'The notifier {{ $labels.name }} in {{ or $labels.namespace "the cluster" }} cannot deliver.'
            runbook: docs/operating/runbook.md#gatenotifierfailing
        - alert: GateReleaseStuck
          expr: sum by (namespace, condition) (gate_stuck_gates{job="gate-controller"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: 'The releases of {{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} are stuck. Their condition {{ $labels.condition }} says why.'
            runbook: docs/operating/runbook.md#gatereleasestuck
        - alert: GateRemoteClusterDown
          expr: min by (name) (gate_remote_cluster_ready{job="gate-controller"}) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The cluster {{ $labels.name }} cannot be read.
            runbook: docs/operating/runbook.md#gateremoteclusterdown
        - alert: GateSoakStopped
          expr: sum by (namespace) (gate_soaking_gates{job="gate-controller", clock="stopped"}) > 0
          for: 20m
          labels: {severity: warning}
          annotations:
            summary: 'The soaks of {{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} stand still.'
            runbook: docs/operating/runbook.md#gatesoakstopped
        - alert: GateApprovalPending
          expr: sum by (namespace) (gate_waiting_releases{job="gate-controller", blocker="approval"}) > 0
          for: 4h
          labels: {severity: info}
          annotations:
            summary: '{{ $value }} releases in {{ $labels.namespace }} wait for approvals.'
            runbook: docs/operating/runbook.md#gateapprovalpending
        - alert: GateLeftOpenByHand
          expr: sum by (namespace) (gate_gates{job="gate-controller", state="Opened", reason="Overridden"}) > 0
          for: 4h
          labels: {severity: warning}
          annotations:
            summary: '{{ $value }} gates in {{ or $labels.namespace "the cluster scope" }} are open by an override, whatever their rules say.'
            runbook: docs/operating/runbook.md#gateleftopenbyhand
