# The start of every object's name. A second release in one cluster needs another.
name: gate-controller

# No image is published: build and push one, and name it here.
image:
  repository: gate-controller
  tag: dev
  # Takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Each key is a flag of gate-controller, in camel case. An empty one is left out.
controller:
  kubeconfig: ""
  # Also confines the controller's rights to these namespaces.
  namespaces: []
  workers: 16
  staleAfter: 2m
  # The rules themselves, not a path: a list, or the text of a file from --set-file.
  readinessRules: []
  tenancy: guarded
  grantRefresh: 20s
  readsPerNamespace: 100
  gateBytes: 32Mi
  gateBytesPerNamespace: 128Mi
  objectBytesPerNamespace: 256Mi
  externalAllow: []
  externalTokenEnv: []
  externalConcurrency: 512
  externalConcurrencyPerNamespace: 32
  promqlConcurrency: 16
  approvalRetention: 90d
  recordsPerGate: 50
  recordsOfDeletedGates: 5000
  recordRetention: 400d
  # Also gives the controller the right to patch Pods, which a policy limits to its own scheduling gates.
  releasePods: false
  leaderElect: true
  # The release's namespace, if empty.
  leaderElectionNamespace: ""
  # The value of `name`, if empty.
  leaderElectionId: ""
  # 8s, 6s and 1s if all three are empty. Beside one that is set, an empty one is 15s, 10s or 2s.
  leaderElectionLeaseDuration: ""
  leaderElectionRenewDeadline: ""
  leaderElectionRetryPeriod: ""
  shards: 6
  shardBy: name
  pprofBindAddress: ""
  logLevel: info
  logFormat: json

crds:
  # Upgraded with the release, and left in place when it is uninstalled.
  install: true

policies:
  # The admission policies without which no approval counts, and no lock or guard is enforced.
  install: true
  # Those for guards have each API server cache all gates. Leave them out if no gate has guards.
  guards: true
  # Accounts that have every verb, but may change no more of a locked gate than a team may.
  deployers:
    - system:serviceaccount:argocd:argocd-application-controller
    - system:serviceaccount:argocd:argocd-server
    - system:serviceaccount:kube-system:argocd-manager
    - system:serviceaccount:flux-system:kustomize-controller
    - system:serviceaccount:flux-system:helm-controller
  # Accounts that restore backups. They may create any gate, approval, record and workload. Each also needs the RBAC verb
  # restore on gates in all namespaces, which cluster-admin has.
  restorers:
    - system:serviceaccount:velero:velero
    - system:serviceaccount:velero:velero-server
  # Accounts that make Jobs, ReplicaSets and Pods out of templates that guards have admitted. Guards let them.
  workloadControllers:
    - system:kube-controller-manager
    - system:serviceaccount:kube-system:cronjob-controller
    - system:serviceaccount:kube-system:daemon-set-controller
    - system:serviceaccount:kube-system:deployment-controller
    - system:serviceaccount:kube-system:generic-garbage-collector
    - system:serviceaccount:kube-system:job-controller
    - system:serviceaccount:kube-system:replicaset-controller
    - system:serviceaccount:kube-system:replication-controller
    - system:serviceaccount:kube-system:statefulset-controller
    - system:serviceaccount:kube-system:ttl-after-finished-controller
    - system:serviceaccount:argo-rollouts:argo-rollouts
  # Annotations of a Pod template that only restart it. Guards let them change.
  restartAnnotations:
    - kubectl.kubernetes.io/restartedAt
    - cattle.io/timestamp
    - reloader.stakater.com/last-reloaded-from

rbac:
  # false replaces the right to read every kind with an aggregated ClusterRole.
  readEverything: true
  # The kinds in that role, such as {apiGroups: [apps], resources: [deployments]}.
  read: []
  # Lets the controller get Secrets by name, which tokenFrom needs.
  tokenSecrets: true
  # Adds Gates and GateNotifiers to the view, edit and admin roles, and the right to read approvals, records, classes and ClusterGates.
  aggregateToDefaultRoles: true

remoteReader:
  # Creates a service account that may read gates and nothing else, for the RemoteCluster of another cluster.
  enabled: false

flowSchema:
  # Keeps Lease renewals from queuing behind status writes.
  enabled: true

metrics:
  port: 8080
  perGate: true
  # TLS, and only for callers who may get /metrics.
  secure: false
  # A Secret with tls.crt and tls.key. Without one the certificate is self-signed.
  existingSecret: ""
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    # Used if metrics are secure. Left empty, the certificate is not verified.
    tlsConfig: {}
    # Likewise: a Secret whose key "token" may get /metrics. If empty, the chart makes an account that may do no more.
    tokenSecret: ""

probes:
  port: 8081

webhook:
  enabled: false
  port: 9443
  timeoutSeconds: 5
  # A Secret with tls.crt and tls.key. Without one the chart makes a certificate.
  existingSecret: ""
  # The PEM of that certificate's CA. If empty, the Secret's ca.crt is looked up.
  caBundle: ""
  # Where the API server calls, if not through the Service: https://host:port/validate.
  url: ""
  # Ends the path that the API server calls: 16 or more lower-case letters and digits. If empty, the chart makes one.
  token: ""

# GOMEMLIMIT follows the memory limit.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

podDisruptionBudget:
  enabled: true
# Replicas are spread over each of these, where the cluster allows.
topologyKeys:
  - kubernetes.io/hostname
  - topology.kubernetes.io/zone
# The image names its user. OpenShift picks another, and refuses a runAsUser outside the namespace's range.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
env: []
volumes: []
volumeMounts: []
