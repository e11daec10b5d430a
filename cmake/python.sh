# shellcheck shell=bash disable=SC2154
# The environment of the checks in Python. Sourced by ./dev, which sets `cache`.

create_python() (
  local prefix=$1 requirements=$2
  exec 9>"$cache/lock"
  flock 9
  [[ -f $prefix/complete ]] && return
  echo "dev: installing the Python environment in $prefix" >&2
  "$CONDA_PREFIX/bin/python" -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --no-compile --requirement "$requirements" >&2
  touch "$prefix/complete"
)

# Puts first on PATH a Python that has the tests' requirements, or those given. Follows `activate`.
activate_python() {
  local prefix requirements=${1:-tests/python/requirements.txt}
  prefix=$cache/python-$(cat - "$requirements" <<<"$CONDA_PREFIX" | sha256sum | cut -c1-12)
  [[ -f $prefix/complete ]] || create_python "$prefix" "$requirements"
  export PATH=$prefix/bin:$PATH
}

# Makes the package in this checkout importable, by generating its stubs.
use_package() {
  local stubs=client/python/pinnion/v1 key
  key=$(cat - proto/pinnion/v1/* client/python/hatch_build.py <<<"$(type -P python)" | sha256sum)
  if [[ $(cat $stubs/source 2>/dev/null) != "$key" ]]; then
    rm -rf $stubs
    python client/python/hatch_build.py
    echo "$key" >$stubs/source
  fi
  export PYTHONPATH=$PWD/client/python
}

# Sets `scripts` to the Python among its arguments, or with none to all of the project's.
select_scripts() {
  (($#)) || set -- client examples tests
  mapfile -t scripts < <(find "$@" -type f -name '*.py' -not -name '*_pb2*')
}

format_python() {
  select_scripts "$@"
  ((${#scripts[@]})) || return 0
  activate_python
  ruff check --quiet --select I --fix "${scripts[@]}"
  ruff format --quiet "${scripts[@]}"
}

lint_python() {
  local failed=0
  select_scripts "$@"
  ((${#scripts[@]})) || return 0
  activate_python
  ruff check --quiet "${scripts[@]}" || failed=1
  ruff format --quiet --diff "${scripts[@]}" || failed=1
  if [[ ${scripts[*]} == *client/python/* ]]; then
    use_package
    (cd client/python && mypy --no-error-summary) || failed=1
  fi
  return $failed
}
