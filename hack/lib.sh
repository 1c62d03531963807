# shellcheck shell=bash
# Shared by assets.sh and tool.sh: a cache of programs outside the checkout.

hack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gate-controller

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# cached KEY COMMAND... prints the cache directory for KEY. If there is none
# yet, "COMMAND... DIR" fills a private directory first, and one symlink then
# publishes it whole, so a failed or concurrent run never shows half of it.
cached() {
  local link=$cache/$1
  shift
  if [[ ! -d $link ]]; then
    mkdir -p "$cache"
    (
      # The lock only saves doing the work twice; macOS has no flock.
      if command -v flock >/dev/null; then flock 9; fi
      if [[ -d $link ]]; then exit 0; fi
      echo "Setting up ${link##*/} in $cache (once)"
      dir=$(mktemp -d "$link.XXXXXX")
      trap 'rm -rf "$dir"' EXIT
      "$@" "$dir"
      trap - EXIT
      ln -sfn "${dir##*/}" "$link"
    ) 9>"$link.lock" >&2
  fi
  echo "$link"
}

# conda_client prints the first conda-like program on PATH, or fails.
conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# need_conda WHAT ends the script unless there is one.
need_conda() {
  conda_client >/dev/null || die "$1 is installed from conda-forge: put micromamba, mamba or conda on PATH"
}

# conda_install PREFIX PACKAGE... installs from conda-forge alone.
conda_install() {
  local prefix=$1
  shift
  "$(conda_client)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# module_sum NAME prints a checksum that changes with the pins in hack/tools/NAME.
module_sum() {
  cksum <"$hack/tools/$1/go.mod" | cut -d' ' -f1
}

# module_build NAME DIR builds the one tool of hack/tools/NAME as DIR/NAME.
module_build() {
  local module=$hack/tools/$1 package
  package=$(go -C "$module" list tool)
  go -C "$module" build -o "$2/$1" "$package"
}
