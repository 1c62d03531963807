#!/usr/bin/env bash
# Prints the path of a directory that holds etcd, kube-apiserver,
# kube-controller-manager, kube-scheduler and kubectl. It is KUBEBUILDER_ASSETS if that is set;
# otherwise the programs are installed into the cache on first use. With the
# argument "oldest", they are those of the oldest Kubernetes that is supported.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

kubernetes_version=1.34.3
if [[ ${1:-} == oldest ]]; then
  kubernetes_version=1.31.4
  unset KUBEBUILDER_ASSETS
  need_conda "Kubernetes $kubernetes_version"
fi

from_conda() {
  local etcd program
  conda_install "$1/env" "kubernetes-server=$kubernetes_version" "kubernetes-client=$kubernetes_version"
  for program in kube-apiserver kube-controller-manager kube-scheduler kubectl; do
    ln -s "env/bin/$program" "$1/$program"
  done
  # The packaged etcd is too old to serve streaming lists, which real clusters use.
  etcd=$("$hack/tool.sh" etcd)
  ln -s "$etcd" "$1/etcd"
}

from_envtest() {
  local setup bundle program
  setup=$("$hack/tool.sh" setup-envtest)
  bundle=$("$setup" use "${kubernetes_version%.*}.x" --bin-dir "$cache/envtest" --print path)
  for program in etcd kube-apiserver kubectl; do
    ln -s "$bundle/$program" "$1/$program"
  done
  # The envtest bundle has no controller manager or scheduler.
  go -C "$hack/tools/kubernetes" build -o "$1/" tool
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
  dir=$KUBEBUILDER_ASSETS
  # A plain envtest bundle has only these, and is enough to start a control plane.
  programs=(etcd kube-apiserver kubectl)
  advice="add it, or unset KUBEBUILDER_ASSETS to have everything installed"
else
  programs=(etcd kube-apiserver kube-controller-manager kube-scheduler kubectl)
  install=from_envtest
  if conda_client >/dev/null; then install=from_conda; fi
  key=kubernetes-$kubernetes_version-$(module_sum etcd)
  cached "$key" "$install" >/dev/null
  dir=$cache/$key
  advice="delete $cache to install it again"
fi

for program in "${programs[@]}"; do
  [[ -x $dir/$program ]] || die "$dir has no executable $program: $advice"
done
(cd "$dir" && pwd)
