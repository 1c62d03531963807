# Apply this in flux-system, beside the GitRepository shop and the Kustomization platform.
#
# Flux applies a Kustomization before it checks its health, so the gate needs one of its own,
# on which the application depends.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop-gates
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./gates
  targetNamespace: shop
  prune: true
  # Flux notices that an open gate has closed only when it next reconciles.
  interval: 1m
  retryInterval: 30s
  timeout: 30s
  wait: true
  # A closed gate fails the check at once, rather than keeping one of Flux's workers until the timeout.
  healthCheckExprs:
    - apiVersion: gate.sh/v1alpha1
      kind: Gate
      current: status.state == 'Opened'
      failed: status.state == 'Closed'
    - apiVersion: gate.sh/v1alpha1
      kind: ClusterGate
      current: status.state == 'Opened'
      failed: status.state == 'Closed'
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
spec:
  dependsOn:
    - name: shop-gates
  sourceRef: {kind: GitRepository, name: shop}
  path: ./deploy
  targetNamespace: shop
  prune: true
  interval: 10m
  # For when a guard refuses the change.
  retryInterval: 1m
---
# Without this label, the gate's guards stop nothing.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    gate.sh/guards: enforced
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
---
# The gate compares the commits of these two objects. In another namespace, that needs a grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-reads-commits
rules:
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories], resourceNames: [shop], verbs: [get]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], resourceNames: [platform], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-reads-commits
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-reads-commits}
subjects:
  - {kind: ServiceAccount, namespace: shop, name: gate-reader}
