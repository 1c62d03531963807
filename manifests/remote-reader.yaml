# Generated from the chart by `make generate`. Do not edit.
---
# What the RemoteCluster of another cluster reads this one's gates as.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gate-controller-remote-reader
  namespace: "gate-system"
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-remote-reader
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, clustergates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gate-controller-remote-reader
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gate-controller-remote-reader
subjects:
  - kind: ServiceAccount
    name: gate-controller-remote-reader
    namespace: "gate-system"
