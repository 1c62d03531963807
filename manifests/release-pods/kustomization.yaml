# Turns --release-pods on. List it under components in the kustomization above.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: gate-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --release-pods=true}
  - target: {kind: ClusterRole, name: gate-controller-gates}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}}
      - {op: add, path: /rules/-, value: {apiGroups: [gate.sh], resources: [gates, clustergates], verbs: [get]}}
