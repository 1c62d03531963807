# Holds each sync until the gate "release" is open, for 30 minutes at most. Needs no change to argocd-cm.
# The gate must come from elsewhere: this Application's ordinary resources are applied after the Job.
# For the same reason, the Job's account and its rights are hooks too, one wave earlier.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wait-for-release
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "-1"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wait-for-release
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "-1"
rules:
  - apiGroups: [gate.sh]
    resources: [gates]
    resourceNames: [release]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wait-for-release
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "-1"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wait-for-release}
subjects:
  - {kind: ServiceAccount, name: wait-for-release}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wait-for-release
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "0"
spec:
  # A timeout or a stalled gate fails the sync, with no second wait.
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: wait-for-release
      restartPolicy: Never
      containers:
        - name: wait
          # No image is published: build this one yourself, push it, and put its name here.
          image: gate-controller:dev
          command: [/kubectl-gate]
          args: [wait, release, --timeout=30m]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
