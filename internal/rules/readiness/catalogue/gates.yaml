# A gate that has failed is Stalled, which fails an object of any kind.
- group: gate.sh
  kinds: [Gate, ClusterGate]
  message: it to be open
  ready: readyCondition()

- group: gate.sh
  kinds: [GateClass]
  message: it to compile
  ready: readyCondition()

- group: gate.sh
  kinds: [GateNotifier, ClusterGateNotifier]
  message: it to deliver
  ready: readyCondition()

- group: gate.sh
  kinds: [RemoteCluster]
  message: it to answer
  ready: readyCondition()

- group: gate.sh
  kinds: [PrometheusSource, GateApproval, GateRecord]
  message: it to exist
  ready: true
