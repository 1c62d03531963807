apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: api, namespace: shop-staging, labels: {gate.sh/locked: "true"}}
spec:
  className: staging
  params: {app: api}
  revision: v2.0.0
---
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata: {name: api, namespace: shop, labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}}
spec:
  className: production
  revision: v2.0.0
  guards: [{repository: registry.example.com/shop/api}]
