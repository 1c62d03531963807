# Generated from the chart by `make generate`. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-view
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gateapprovals, gaterecords, gatenotifiers]
    verbs: [get, list, watch]
---
# These have no namespace, so it takes a ClusterRoleBinding, also through view.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-viewer
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gate.sh]
    resources: [clustergates, gateclasses]
    verbs: [get, list, watch]
---
# Without delete, or a rejection could be made to vanish.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-approver
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gateapprovals, gaterecords]
    verbs: [get, list, watch]
  - apiGroups: [gate.sh]
    resources: [gateapprovals]
    verbs: [create]
---
# Without clustergates: the role for those needs a policy to limit it, and comes with that.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-overrider
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
rules:
  - apiGroups: [gate.sh]
    resources: [gates]
    verbs: [get, list, watch, patch, override]
---
# Without gates/status: only the controller gives verdicts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gate-controller-edit
  labels:
    app.kubernetes.io/name: gate-controller
    app.kubernetes.io/instance: "gate-controller"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [gate.sh]
    resources: [gates, gatenotifiers]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
