# Generated from the chart by `make generate`. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gate-controller
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gate-controller
      app.kubernetes.io/instance: "gate-controller"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gate-controller
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
---
# What the controller does wherever it serves gates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-gates
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gatenotifiers, clustergates, clustergatenotifiers]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gates/status, gatenotifiers/status, clustergates/status, clustergatenotifiers/status]
    verbs: [patch]
  - apiGroups: [gate.sh]
    resources: [gateapprovals]
    verbs: [list, watch, delete]
  - apiGroups: [gate.sh]
    resources: [gaterecords]
    verbs: [get, list, create, update, delete]
  # For updates: the gate is read again before each write, which is made with the rights of that account.
  - apiGroups: [gate.sh]
    resources: [gates]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [gate-writer]
    verbs: [impersonate]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [services, secrets]
    verbs: [get]
---
# What gates can select.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-targets
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
---
# What no namespace can grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-cluster
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gateclasses, remoteclusters]
    verbs: [list, watch]
  - apiGroups: [gate.sh]
    resources: [gateclasses/status, remoteclusters/status]
    verbs: [patch]
  # To know whether approvals, locks and guards are enforced.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [list, watch]
  # For promql: the sources, and the labels that their namespaceSelector goes by. Guards go by labels too.
  - apiGroups: [gate.sh]
    resources: [prometheussources]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-gates
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-gates
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-targets
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-targets
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-cluster
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-cluster
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gate-controller-leases
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gate-controller-leases
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: gate-controller-leases
subjects:
  - kind: ServiceAccount
    name: gate-controller
    namespace: "gate-system"
---
apiVersion: v1
kind: Service
metadata:
  name: gate-controller-metrics
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gate-controller
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: gate-controller
      app.kubernetes.io/instance: "gate-controller"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: gate-controller
        app.kubernetes.io/name: gate-controller
    spec:
      serviceAccountName: gate-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "gate-controller:dev"
          imagePullPolicy: IfNotPresent
          args:
            - "--approval-retention=90d"
            - "--external-concurrency=512"
            - "--external-concurrency-per-namespace=32"
            - "--gate-bytes=32Mi"
            - "--gate-bytes-per-namespace=128Mi"
            - "--grant-refresh=20s"
            - "--health-probe-bind-address=:8081"
            - "--leader-elect=true"
            - "--leader-election-id=gate-controller"
            - "--leader-election-namespace=gate-system"
            - "--log-format=json"
            - "--log-level=info"
            - "--metrics-bind-address=:8080"
            - "--metrics-per-gate=true"
            - "--metrics-secure=false"
            - "--object-bytes-per-namespace=256Mi"
            - "--promql-concurrency=16"
            - "--reads-per-namespace=100"
            - "--record-retention=400d"
            - "--records-of-deleted-gates=5000"
            - "--records-per-gate=50"
            - "--release-pods=false"
            - "--shard-by=name"
            - "--shards=6"
            - "--stale-after=2m"
            - "--tenancy=guarded"
            - "--workers=16"
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
          - name: GOMEMLIMIT
            value: 921MiB
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
      topologySpreadConstraints:
        - topologyKey: "kubernetes.io/hostname"
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gate-controller
              app.kubernetes.io/instance: "gate-controller"
        - topologyKey: "topology.kubernetes.io/zone"
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gate-controller
              app.kubernetes.io/instance: "gate-controller"
---
# A renewal that queued behind status writes could cost a replica its shards.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: gate-controller-leases
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 250
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: gate-controller
            namespace: "gate-system"
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: ["*"]
          namespaces: ["gate-system"]
