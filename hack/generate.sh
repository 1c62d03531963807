#!/usr/bin/env bash
# Regenerates the deep-copy functions and the CRDs from the Go types, the chart's
# CRD templates from those, and the Kustomize resources and the policies from the chart.
# Also lists the readiness catalogue in the manual.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

controller_gen=$(hack/tool.sh controller-gen)
"$controller_gen" object paths=./pkg/apis/...
"$controller_gen" crd paths=./pkg/apis/... output:crd:stdout | go run ./hack/crdgen manifests/crds

# Templates, because Helm never upgrades what is in a chart's crds folder. The
# policy keeps them on uninstall: deleting a CRD would delete every gate.
for crd in manifests/crds/*.yaml; do
  {
    echo '{{- if .Values.crds.install }}'
    awk '
      { gsub(/[{][{]/, "{{ \"{{\" }}"); print }
      /^metadata:$/ { print "  annotations:\n    helm.sh/resource-policy: keep" }
    ' "$crd"
    echo '{{- end }}'
  } >"manifests/chart/templates/crd-${crd##*_}"
done

go run ./hack/readinessdoc >docs/reference/readiness-kinds.md

helm=$(hack/tool.sh helm)
render() {
  local file=$1 resources
  shift
  resources=$("$helm" template gate-controller --namespace gate-system --kube-version 1.31.0 --set crds.install=false "$@")
  {
    echo "# Generated from the chart by \`make generate\`. Do not edit."
    grep -v -e '^# Source: ' -e '^$' <<<"$resources"
  } >"$file"
}
# The roles of people are apart, so that deleting controller.yaml removes only the controller.
without_roles=$(mktemp -d)
trap 'rm -rf "$without_roles"' EXIT
cp -R manifests/chart/. "$without_roles"
rm "$without_roles/templates/rbac-users.yaml"
render manifests/controller.yaml "$without_roles" --set policies.install=false
render manifests/roles.yaml manifests/chart --show-only templates/rbac-users.yaml
render manifests/remote-reader.yaml manifests/chart --set remoteReader.enabled=true --show-only templates/remote-reader.yaml
render manifests/policies/policies.yaml manifests/chart --show-only 'templates/policies-*.yaml'
