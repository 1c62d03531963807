#!/usr/bin/env bash
# Fails if regenerating changes a file. It compares with the work tree, not with
# the last commit, so uncommitted changes to the types do not fail it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

generated=(pkg/apis manifests/crds manifests/chart/templates manifests/controller.yaml manifests/roles.yaml manifests/policies docs/reference/readiness-kinds.md)
before=$(mktemp -d)
trap 'rm -rf "$before"' EXIT
tar -cf - "${generated[@]}" | tar -xf - -C "$before"

hack/generate.sh

status=0
for path in "${generated[@]}"; do
  diff -ru "$before/$path" "$path" || status=1
done
if ((status)); then
  echo "Generated files were out of date. They are current now: commit them." >&2
fi
exit "$status"
