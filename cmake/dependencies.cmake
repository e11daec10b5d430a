find_package(Protobuf CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Arrow CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(BLAS_LIBRARY blas REQUIRED)

# LibTorch's own CMake package rewrites the compiler's flags and searches for a whole CUDA toolkit.
find_path(TORCH_INCLUDE ATen/ATen.h REQUIRED)
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE})
# Or ATen/TensorOperators.h includes every operator.
target_compile_definitions(libtorch INTERFACE AT_PER_OPERATOR_HEADERS)
foreach(name c10 torch_cpu)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(libtorch INTERFACE ${${name}_LIBRARY})
endforeach()
# Without OpenMP, at::parallel_for runs on one thread in silence.
target_link_libraries(libtorch INTERFACE OpenMP::OpenMP_CXX)

if(PINNION_SERVICE)
  find_package(gRPC CONFIG REQUIRED)
  find_package(prometheus-cpp CONFIG REQUIRED)
  find_package(SQLite3 REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
endif()
