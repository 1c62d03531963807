# The gate sets a value of the Application's chart, and Argo CD deploys that. Git must not have that value in the Application.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: api
  namespace: argocd
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: chart, targetRevision: main}
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {selfHeal: true}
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
    - object: {apiVersion: argoproj.io/v1alpha1, kind: Application, namespace: argocd, name: api}
      field: spec.source.helm.valuesObject.image.tag
      value: "{{ .gate.spec.revision }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: shop-writes-api, namespace: argocd}
rules:
  - {apiGroups: [argoproj.io], resources: [applications], resourceNames: [api], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shop-writes-api, namespace: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-writes-api}
subjects: [{kind: ServiceAccount, namespace: shop, name: gate-writer}]
