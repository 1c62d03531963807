# What ./gates holds in kustomizations.yaml. Open while the platform's Kustomization is Ready, unless
# a ConfigMap named "maintenance" exists beside the gate. That is Ready at whichever commit Flux last applied.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: shop-may-deploy
spec:
  targets:
    - name: Platform
      selector: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: flux-system, name: platform}
      validators:
        - matchCondition: {type: Ready}
      # Ready is Unknown during each reconcile. Allow longer than one takes, and less than the platform's interval.
      gracePeriod: 2m
    # A reconcile that has failed gets no grace.
    - name: PlatformFailure
      selector: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: flux-system, name: platform}
      validators:
        - matchCondition: {type: Ready, status: "False"}
        - atMost: {count: 0}
    - name: Maintenance
      selector: {apiVersion: v1, kind: ConfigMap, name: maintenance}
      validators:
        - atMost: {count: 0}
