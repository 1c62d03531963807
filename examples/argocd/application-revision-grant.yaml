# Lets the Gates of "shop" read the Application "backend", as application-revision.yaml needs. An administrator
# applies it. "kubectl gate grants -n shop" prints the same grant once that gate exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: read-backend
  namespace: argocd
rules:
  - {apiGroups: [argoproj.io], resources: [applications], resourceNames: [backend], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-reads-backend
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-backend}
subjects:
  - {kind: ServiceAccount, namespace: shop, name: gate-reader}
