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
    # Closed from Friday 16:00 until Monday 08:00. One window of 64h would be an hour off when the clocks change.
    - {cron: "0 16 * * 5", duration: 8h, timeZone: Europe/Berlin, negate: true}
    - {dayOfWeek: {weekday: true}, timeZone: Europe/Berlin}
    - {cron: "0 0 * * 1", duration: 8h, timeZone: Europe/Berlin, negate: true}
  guards:
    - kind: Deployment
    - kind: StatefulSet
    - kind: DaemonSet
    - kind: CronJob
    - kind: Rollout
