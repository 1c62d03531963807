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
