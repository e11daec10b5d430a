# The conda package. `./dev package` builds it, and pins each name below to the build that
# environment.yml resolved to, so versions are listed there alone.
package:
  name: pinnion
  version: 0.1.0

source:
  path: ..

build:
  string: ${{ device }}_h${{ hash }}_0
  python:
    # The Python package is pure, so this one build serves every Python.
    version_independent: true
  script:
    env:
      CCACHE_DIR: ${{ env.get("CCACHE_DIR") }}
      SAME_COMPILER: ${{ env.get("CXX") }}
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="") }}
    content:
      - export CC=$PREFIX/bin/gcc CXX=$PREFIX/bin/g++ CUDAHOSTCXX=$PREFIX/bin/g++
      - export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CMAKE_PREFIX_PATH=$PREFIX
      # ccache's keys hold the locale and the compiler's time of change. rattler-build alters both.
      - unset LC_ALL
      - cmp "$SAME_COMPILER" $CXX && touch --reference="$SAME_COMPILER" $CXX
      - >-
        cmake -B build -G Ninja -DBUILD_TESTING=OFF
        -DPINNION_CUDA=${{ "ON" if device == "cuda" else "OFF" }}
      - cmake --build build --target programs --parallel ${CMAKE_BUILD_PARALLEL_LEVEL:-$CPU_COUNT}
      - cmake --install build --prefix $PREFIX --strip
      - $PYTHON -m pip install --no-deps --no-build-isolation ./client/python

requirements:
  # The compiler shares a prefix with the libraries, as under `./dev build`. The commands are then
  # the same, and so are ccache's objects.
  host:
    - gxx
    - binutils
    - sysroot_linux-64
    - cmake
    - ninja
    - ccache
    - mold
    - libtorch
    - libblas
    - libgrpc
    - libprotobuf
    - libabseil
    - prometheus-cpp
    - libsqlite
    - libpqxx
    - libpq
    - openssl
    - yaml-cpp
    - cli11
    - ftxui
    - plotly
    - libarrow
    - libhwy
    - libboost-headers
    - nlohmann_json
    # Any Python for which the pinned gRPC has its tools.
    - python >=3.11
    - pip
    - hatchling
    - grpcio-tools
    - if: device == "cuda"
      then: [cuda-version, cuda-nvcc, cuda-cudart-dev, libcublas-dev, libcusolver-dev, libcusparse-dev]
  ignore_run_exports:
    from_package: [python]
  run:
    - python >=3.11
    - grpcio
    - protobuf
    - numpy
    - matplotlib-base
    - tqdm
    - libgcc >=15
    - libstdcxx >=15
    - if: device == "cuda"
      then: libtorch * cuda*
      else:
        - libtorch * cpu_generic*
        # With threads of its own, OpenBLAS would fight LibTorch's for the cores.
        - libopenblas * *openmp*
        - libblas * *openblas

tests:
  - package_contents:
      files:
        - share/bash-completion/completions/pinnion
        - share/zsh/site-functions/_pinnion
        - share/fish/vendor_completions.d/pinnion.fish
  - script:
      - pinnion run $PREFIX/share/pinnion/examples/wave.yaml --out wave
      - grep '"verdict":.*"converged"' wave/summary.json
      - python -c 'import pinnion; assert abs(pinnion.load("wave")(x=0.5, t=0) - 1.5) < 1e-4'

about:
  license: Apache-2.0
  license_file: LICENSE
  summary: Solves differential equations with physics-informed neural networks
