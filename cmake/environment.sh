# shellcheck shell=bash
# Makes and activates the conda environment of environment.yml. Sourced by ./dev.

cache=${PINNION_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinnion}
[[ $cache == /* ]] || cache=$PWD/$cache

micromamba_url=https://github.com/mamba-org/micromamba-releases/releases/download/2.4.0-1/micromamba-linux-64
micromamba_sha256=6b64c543743b3fc680a8138fb0ed962d9c9066af5859c29b86f1ce04bed40b76

fail() {
  echo "dev: $*" >&2
  exit 1
}

# cuda where there is a GPU that CUDA 13 can drive, otherwise cpu.
device() {
  local gpus
  if [[ -n ${PINNION_DEVICE:-} ]]; then
    [[ $PINNION_DEVICE =~ ^(cpu|cuda)$ ]] || fail "PINNION_DEVICE must be cpu or cuda"
    echo "$PINNION_DEVICE"
  elif ! gpus=$(nvidia-smi --query-gpu=compute_cap,driver_version --format=csv,noheader 2>/dev/null); then
    echo cpu
  elif awk -F, '$1 + 0 >= 7.5 && $2 + 0 >= 580 { fit = 1 } END { exit !fit }' <<<"$gpus"; then
    echo cuda
  else
    echo "dev: using the CPU: CUDA 13 needs compute capability 7.5 and driver 580, not $gpus" >&2
    echo cpu
  fi
}

download_micromamba() {
  local url=${PINNION_MICROMAMBA_URL:-$micromamba_url}
  echo "dev: downloading $url" >&2
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$1.part" "$url"
  else
    wget --quiet --output-document "$1.part" "$url"
  fi || fail "cannot download micromamba; put micromamba, mamba or conda on PATH"
  if ! sha256sum --check --status <<<"$micromamba_sha256  $1.part"; then
    rm "$1.part"
    fail "what $url sent has the wrong checksum"
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

packages() {
  if [[ $1 == cuda ]]; then
    grep -vE '^  - lib(torch|openblas|blas)=' environment.yml
    cat cmake/cuda-packages.txt
  elif [[ $1 == tools ]]; then
    cat deploy/environment.yml
  else
    cat environment.yml
  fi
}

create_environment() (
  local device=$1 prefix=$2 installer
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "Pinnion builds on Linux x86_64, not $(uname -sm)"
  mkdir -p "$cache"
  # Two checkouts may start at once.
  exec 9>"$cache/lock"
  flock 9
  [[ -f $prefix/complete ]] && return
  installer=$(type -P micromamba || type -P mamba || type -P conda || true)
  if [[ -z $installer ]]; then
    installer=$cache/micromamba
    export MAMBA_ROOT_PREFIX=$cache/mamba
    [[ -x $installer ]] || download_micromamba "$installer"
  fi
  echo "dev: installing the $device environment in $prefix" >&2
  rm -rf "$prefix"
  packages "$device" >"$prefix.yml"
  # The override lets the CUDA packages install where there is no driver.
  [[ $device != cuda ]] || export CONDA_OVERRIDE_CUDA=13.0
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$installer" env create --quiet --prefix "$prefix" --file "$prefix.yml" >&2
  touch "$prefix/complete"
)

activate() {
  local prefix lists=(environment.yml)
  [[ $1 == cpu ]] || lists+=(cmake/cuda-packages.txt)
  prefix=$cache/$1-$(cat "${lists[@]}" | sha256sum | cut -c1-12)
  [[ -f $prefix/complete ]] || create_environment "$1" "$prefix"
  # CMake and ccache compare paths, and the compiler reports resolved ones.
  prefix=$(realpath "$prefix")
  export CONDA_PREFIX=$prefix CMAKE_PREFIX_PATH=$prefix
  # The second folder has ar and strip, which a bare machine lacks.
  export PATH=$prefix/bin:$prefix/x86_64-conda-linux-gnu/bin:$PATH
  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  [[ $1 == cpu ]] || export CUDACXX=$prefix/bin/nvcc CUDAHOSTCXX=$CXX
  # Relative paths in the cache's keys let every checkout share its objects.
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
}

# Adds the tools of deploy/environment.yml to PATH.
activate_tools() {
  local prefix
  prefix=$cache/tools-$(packages tools | sha256sum | cut -c1-12)
  [[ -f $prefix/complete ]] || create_environment tools "$prefix"
  export PATH=$prefix/bin:$PATH
}
