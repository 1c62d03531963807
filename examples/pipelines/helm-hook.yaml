# Put this in the templates of a chart to hold its installs and upgrades until the Gate "release" is open.
# The account and its rights are hooks too: Helm creates ordinary resources only after pre-install hooks.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wait-hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wait-hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
rules:
  - apiGroups: [gate.sh]
    resources: [gates]
    resourceNames: [release]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wait-hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wait-hook}
subjects:
  - {kind: ServiceAccount, name: wait-hook}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wait-hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # A failed Job stays, since its log says what blocked the gate.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: wait-hook
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wait
          # No image is published: build this one yourself, push it, and put its name here.
          image: gate-controller:dev
          command: [/kubectl-gate, wait, release, --timeout=30m]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
