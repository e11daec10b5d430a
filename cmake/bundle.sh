# shellcheck shell=bash
# Sourced by ./dev.

# Copies into $1/lib the environment's libraries that the programs in $1/bin need.
bundle_libraries() {
  local target=$1/lib library name opened
  mkdir -p "$target"
  # MKL and LibTorch's CUDA half open these by name as they run, which ldd cannot see.
  mapfile -t opened < <(find "$CONDA_PREFIX/lib" -maxdepth 1 \( -name 'libmkl_*.so.*' \
    -o -name 'libtorch_cuda_linalg.so' -o -name 'libcaffe2_nvrtc.so' -o -name 'libnvrtc*.so.*' \))
  {
    ldd build/bin/pinnion* "${opened[@]}" | sed -n 's/.* => \(\/.*\) (0x.*/\1/p'
    printf '%s\n' "${opened[@]}"
  } | grep . | xargs -d '\n' realpath | grep -F "$(realpath "$CONDA_PREFIX")/" | sort -u |
    while read -r library; do
      cp --remove-destination "$library" "$target"
      # One file can be needed under several names, as OpenBLAS is.
      find -L "$CONDA_PREFIX/lib" -maxdepth 1 -samefile "$library" -printf '%f\n' |
        while read -r name; do
          [[ $name == "${library##*/}" ]] || ln -sf "${library##*/}" "$target/$name"
        done
    done
}
