# Apply this in flux-system, beside the GitRepository shop and the Kustomization platform.
# The namespace shop needs the label gate.sh/guards=enforced.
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
  # So does a gate whose guards are not in force, since Flux could deploy after it has closed.
  healthCheckExprs:
    - apiVersion: gate.sh/v1alpha1
      kind: Gate
      current: status.state == 'Opened'
      failed: status.state == 'Closed' || status.conditions.exists(c, c.type == 'Enforced' && c.status == 'False')
    - apiVersion: gate.sh/v1alpha1
      kind: ClusterGate
      current: status.state == 'Opened'
      failed: status.state == 'Closed' || status.conditions.exists(c, c.type == 'Enforced' && c.status == 'False')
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
