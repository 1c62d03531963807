# A HelmRelease can depend only on other HelmReleases, so a guard holds it: each attempt fails until the gate opens.
# That also covers a chart version that Flux finds by itself. The namespace needs the label gate.sh/guards=enforced.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: shop-release
  labels:
    gate.sh/guarding: "true"
spec:
  targets:
    - name: Database
      selector: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: database}
      validators:
        - matchCondition: {type: Ready}
  guards:
    - {kind: Deployment, name: shop}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: shop}
  # By default Flux gives up on a release that has failed.
  install:
    strategy: {name: RetryOnFailure, retryInterval: 1m}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 1m}
