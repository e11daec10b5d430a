name: pinnion
channels:
  - conda-forge
dependencies:
  # `./dev` swaps this line for the CUDA build where there is a GPU.
  - libtorch=2.10.0=cpu_generic*
  - libopenblas=*=*openmp*
  - libblas=*=*openblas
  - libgrpc=1.78
  - prometheus-cpp=1.3
  - sqlite=3.53
  - libpqxx=8
  - postgresql=18
  - openssl
  - yaml-cpp=0.8
  - cli11=2
  - ftxui=6
  - plotly=6
  - python=3.13
  - libarrow=24.*=*cpu
  - libhwy=1
  - libboost-headers
  - nlohmann_json=3
  - gtest=1.17
  - gmock=1.17
  - gxx=15
  - cmake=4
  - ninja
  - ccache
  - mold
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - buf=1
  - grpcurl=1
