# Refuses to create, delete or roll out workloads over the weekend, in namespaces that opt in:
#   kubectl label namespace shop gate.sh/guards=enforced
apiVersion: gate.sh/v1alpha1
kind: ClusterGate
metadata:
  name: change-freeze
  labels:
    gate.sh/guarding: "true"
spec:
  when:
    # Closed from Friday afternoon until Monday morning.
    - cron: "0 16 * * 5"
      duration: 64h
      timeZone: Europe/Berlin
      negate: true
  guards:
    - kind: Deployment
    - kind: StatefulSet
    - kind: DaemonSet
    - kind: CronJob
