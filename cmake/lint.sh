# shellcheck shell=bash disable=SC2154
# Formatting and static checks. Sourced by ./dev, which sets `cache`.

# Sets `files` to the C++ among its arguments, or with none to all of the project's.
select_files() {
  (($#)) || set -- server client tests
  local found
  found=$(find "$@" -type f -regex '.*\.\(h\|cc\|cu\|cuh\)' -exec realpath --relative-to=. {} +)
  mapfile -t files < <(grep . <<<"$found" | sort -u)
}

format() {
  select_files "$@"
  ((${#files[@]} == 0)) || clang-format -i "${files[@]}"
  format_python "$@"
}

# Fills `inputs`: for each compiled source, itself and the checkout's headers that it reads.
# Fills `libraries` with the large ones that it reads, each as a macro of cmake/precompiled.h.
scan_includes() {
  local rules words
  rules=$(clang-scan-deps -compilation-database build/compile_commands.json -j "$(nproc)")
  # Without -r, `read` undoes make's continued lines and escaped spaces.
  # shellcheck disable=SC2162
  while read -a words; do
    local source=${words[1]#"$PWD"/} word
    [[ $source == build/* ]] && continue
    for word in "${words[@]:1}"; do
      [[ $word == "$PWD"/* && $word != "$cache"/* ]] && inputs[$source]+=${word#"$PWD"/}$'\n'
      case $word in
        */google/protobuf/message.h) libraries[$source]+=$'-DREADS_PROTOBUF\n' ;;
        */ATen/core/TensorBase.h) libraries[$source]+=$'-DREADS_TORCH\n' ;;
        */grpcpp/client_context.h) libraries[$source]+=$'-DREADS_GRPC\n' ;;
        */gtest/gtest.h) libraries[$source]+=$'-DREADS_GTEST\n' ;;
      esac
    done
  done <<<"$rules"
  return 0
}

# All that clang-tidy's verdict on a source depends on, but for the checkout's path.
tidy_key() {
  local flags
  flags=$(grep -F '"command":' build/compile_commands.json | grep -F "$PWD/$1")
  flags=${flags//\\\"/} # CMake quotes a path only if it holds a space.
  {
    echo "$CONDA_PREFIX ${flags//"$PWD"/}"
    printf '%s' "${inputs[$1]}" | sort -u | xargs -d '\n' sha256sum .clang-tidy
  } | sha256sum | cut -c1-64
}

# Prints the sources through which `files` are checked: a header needs one that includes it.
tidy_sources() {
  local file source
  for file in "${files[@]}"; do
    for source in "${file%.*}.cc" "${!inputs[@]}"; do
      if [[ $'\n'${inputs[$source]:-} == *$'\n'$file$'\n'* ]]; then
        echo "$source"
        break
      fi
    done
  done | sort -u
}

# Prints the flags with which clang-tidy uses cmake/precompiled.h, compiled with the macros in $1.
precompile() (
  # A source and a precompiled header must agree in these, which change no finding.
  local agreed=(-O2 -fopenmp) flags header
  mapfile -t flags < <(sort -u <<<"$1-DREADS_PROTOBUF")
  flags+=(-std=c++20 -DNDEBUG -DPROTOBUF_USE_DLLS -fpch-instantiate-templates "${agreed[@]}")
  header=$cache/tidy/$(cat - cmake/precompiled.h <<<"$CONDA_PREFIX ${flags[*]}" | sha256sum | cut -c1-12).h
  exec 9>"$header.lock"
  flock 9
  if [[ ! -f $header.pch ]]; then
    # Clang goes back to the header, which must outlive this checkout.
    cp cmake/precompiled.h "$header"
    clang++ "${flags[@]}" -x c++-header -c "$header" -o "$header.pch" || return
  fi
  printf -- '--extra-arg=%s\n' "${agreed[@]}" -include-pch "$header.pch"
)

# Only passes are remembered, in the file $2, so a finding is shown until it is mended.
tidy_source() {
  local flags=() report
  echo "clang-tidy $1"
  [[ -z $3 ]] || mapfile -t flags < <(precompile "$3")
  if report=$(clang-tidy --quiet -p build "${flags[@]}" "$1" 2>&1); then
    touch "$2"
  else
    echo "$report"
    return 1
  fi
}

tidy() {
  local -A inputs libraries
  local source key
  # GCC has the environment's headers built into its search path, and Clang has not.
  export CPLUS_INCLUDE_PATH=$CONDA_PREFIX/include
  ninja -C build -t targets all | grep -o '^[^/][^:]*\.pb\.h' | xargs ninja -C build --quiet >/dev/null
  scan_includes
  mkdir -p "$cache/tidy"
  export -f precompile tidy_source
  tidy_sources | while read -r source; do
    key=$cache/tidy/$(tidy_key "$source")
    [[ -f $key ]] || printf '%s\0' "$source" "$key" "${libraries[$source]:-}"
  done | cache=$cache xargs -r -0 -n 3 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    bash -c 'tidy_source "$@"' -
}

lint() {
  local failed=0
  select_files "$@"
  buf lint || failed=1
  ((${#files[@]} == 0)) || clang-format --dry-run --Werror "${files[@]}" || failed=1
  # In a shell of its own, where a failure to install is not ignored.
  (lint_python "$@") &
  wait $! || failed=1
  ((${#files[@]} == 0)) || tidy
  return $failed
}
