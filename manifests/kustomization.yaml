apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds/gate.sh_clustergatenotifiers.yaml
  - crds/gate.sh_clustergates.yaml
  - crds/gate.sh_gateapprovals.yaml
  - crds/gate.sh_gateclasses.yaml
  - crds/gate.sh_gatenotifiers.yaml
  - crds/gate.sh_gaterecords.yaml
  - crds/gate.sh_gates.yaml
  - crds/gate.sh_prometheussources.yaml
  - crds/gate.sh_remoteclusters.yaml
  - policies/policies.yaml
  - roles.yaml
  - controller.yaml
# To have Pods wait for gates (docs/reference/pods.md):
# components: [release-pods]
# No image is published. Build and push one (docs/operating/building.md), and name it here.
images:
  - name: gate-controller
    newName: gate-controller
    newTag: dev
