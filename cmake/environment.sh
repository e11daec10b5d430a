# shellcheck shell=bash
# Makes and activates the conda environment of environment.yml. Sourced by ./dev.

cache=${PINNION_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pinnion}

flavour() { echo "${PINNION_DEVICE:-cpu}"; }

activate() {
  local prefix
  prefix=$cache/$1-$(sha256sum <environment.yml | cut -c1-12)
  if [[ ! -f $prefix/complete ]]; then
    micromamba create --quiet --yes --prefix "$prefix" --file environment.yml
    touch "$prefix/complete"
  fi
  export CONDA_PREFIX=$prefix CMAKE_PREFIX_PATH=$prefix PATH=$prefix/bin:$PATH
  export CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  # Relative paths in the cache's keys let every checkout share its objects.
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
}
