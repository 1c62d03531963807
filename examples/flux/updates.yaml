# The gate sets a variable of the Kustomization, and Flux deploys that. Git must not have that variable here.
# The Deployment in ./api has an image such as registry.example.com/shop/api:${version:=v1.0.0}.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: api
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./api
  targetNamespace: shop
  prune: true
  interval: 10m
  # Flux fills in no variable, not even by its default, until there is one.
  postBuild:
    substitute: {service: api}
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: api
  namespace: shop
spec:
  follow: {target: Staging}
  targets:
    - name: Staging
      selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: shop-staging, name: api}
      validators: [{passed: {}}]
  allowRollback: {for: 1h}
  updates:
    - object: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: flux-system, name: api}
      field: spec.postBuild.substitute.version
      value: "{{ .gate.spec.revision }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: shop-writes-api, namespace: flux-system}
rules:
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], resourceNames: [api], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shop-writes-api, namespace: flux-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-writes-api}
subjects: [{kind: ServiceAccount, namespace: shop, name: gate-writer}]
