# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of a job's packages in packages.txt that are missing.
install_missing() {
  local package missing=() as_root=()
  while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done < <(awk -v job="$1" '$1 == job { for (i = 2; i <= NF; i++) print $i }' scripts/packages.txt)
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  if ! { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"; } >&2; then
    echo "Could not install these Debian packages; provide them or their equivalents: ${missing[*]}" >&2
    return 1
  fi
}

install_fashion_mnist() {
  [[ -d /usr/share/datasets/fashion-mnist ]] || install_missing data
}

# Configures build/ with the given options. Libraries that CMake finds, as from a cluster's modules, are used
# as they are; packages are installed only if it fails.
configure() {
  cmake -B build --log-level=WARNING "$@" >/dev/null 2>&1 && return
  install_missing build || true
  cmake -B build --fresh "$@" >&2
}

compile() {
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}

# Keeps a Python environment in the folder $1 up to date with the requirements file $2, and puts it on PATH.
python_environment() {
  if ! cmp -s "$2" "$1/requirements.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || install_missing venv
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
    cp "$2" "$1/requirements.txt"
  fi
  PATH="$(realpath "$1")/bin:$PATH"
}

# Lets Open MPI start as root, as in a container, and with more ranks than cores.
allow_mpirun_anywhere() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
}
