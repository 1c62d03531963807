# The two regions of production. Guards apply in both, and their gates may set the Deployment's image.
apiVersion: v1
kind: Namespace
metadata:
  name: europe
  labels: {gate.sh/guards: enforced}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: write-api, namespace: europe}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [api], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: write-api, namespace: europe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: write-api}
subjects: [{kind: ServiceAccount, namespace: europe, name: gate-writer}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: asia
  labels: {gate.sh/guards: enforced}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: write-api, namespace: asia}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [api], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: write-api, namespace: asia}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: write-api}
subjects: [{kind: ServiceAccount, namespace: asia, name: gate-writer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: approvers, namespace: europe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gate-approver}
subjects: [{kind: Group, name: sre}]
