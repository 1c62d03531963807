# Open while the Application "backend" is Healthy and Synced at one commit. From another namespace, that needs
# the grant in application-revision-grant.yaml. jsonPointer is not a template: have Helm, Kustomize or CI write the commit.
apiVersion: gate.sh/v1alpha1
kind: Gate
metadata:
  name: backend-deployed
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  targets:
    - name: Backend
      selector: {apiVersion: argoproj.io/v1alpha1, kind: Application, namespace: argocd, name: backend}
      validators:
        - jsonPointer: {pointer: /status/health/status, value: Healthy}
        - jsonPointer: {pointer: /status/sync/status, value: Synced}
        - jsonPointer: {pointer: /status/sync/revision, value: "4f2a9c1e7b3d5a6089c2e1f4a7b0d3c6e9f21a58"}
  # An Application has no observedGeneration, so give its health time to catch up with a sync.
  consolidation: {count: 2, delay: 5s}
