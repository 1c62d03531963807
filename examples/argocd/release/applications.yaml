# Two Applications for the classes and gates of ../../teams, which the platform team creates first.
# ./staging holds staging.yaml, and ./production holds production.yaml.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: api-staging
  namespace: argocd
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: staging, targetRevision: main}
  destination: {name: in-cluster, namespace: shop-staging}
  syncPolicy:
    automated: {}
    syncOptions: [ApplyOutOfSyncOnly=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: api
  namespace: argocd
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: production, targetRevision: main}
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {}
    syncOptions: [ApplyOutOfSyncOnly=true]
    # A guard fails a sync rather than holding it. Try again for as long as it takes, with the latest commit.
    retry:
      limit: -1
      refresh: true
      backoff: {duration: 5s, factor: 2, maxDuration: 1m}
