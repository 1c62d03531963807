# What ./gates holds in kustomizations.yaml. Open while the platform's Kustomization is Ready at the newest commit,
# unless a ConfigMap named "maintenance" exists beside the gate.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: shop-may-deploy
  labels:
    gate.sh/guarding: "true"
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
    # Nor does a change to the Kustomization itself.
    - name: PlatformApplied
      selector: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, namespace: flux-system, name: platform}
      validators:
        - when: [{field: status.observedGeneration, equals: "{{ .metadata.generation }}"}]
    # If the platform is in a repository of its own, name that GitRepository here and in the grant.
    - name: Source
      selector: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, namespace: flux-system, name: shop}
    - name: Maintenance
      selector: {apiVersion: v1, kind: ConfigMap, name: maintenance}
      validators:
        - atMost: {count: 0}
  # A new commit gets no grace either. Flux sets lastAppliedRevision only once the health checks have passed.
  when:
    - field: targets.PlatformApplied.object.status.lastAppliedRevision
      equals: "{{ .targets.Source.object.status.artifact.revision }}"
  # The gate may close after Flux has checked it. These cover the workloads that the Kustomization shop applies.
  guards:
    - {kind: Deployment, matchLabels: {kustomize.toolkit.fluxcd.io/name: shop}}
    - {kind: StatefulSet, matchLabels: {kustomize.toolkit.fluxcd.io/name: shop}}
    - {kind: DaemonSet, matchLabels: {kustomize.toolkit.fluxcd.io/name: shop}}
    - {kind: CronJob, matchLabels: {kustomize.toolkit.fluxcd.io/name: shop}}
