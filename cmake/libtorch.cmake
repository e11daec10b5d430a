# The target `libtorch`, and BLAS_LIBRARY. LibTorch's own CMake package is not used, because it
# rewrites the compiler's flags and wants a whole CUDA toolkit.

# The suffix finds a wheel's headers from torch.utils.cmake_prefix_path.
find_path(TORCH_INCLUDE ATen/ATen.h PATH_SUFFIXES ../../include REQUIRED)
cmake_path(GET TORCH_INCLUDE PARENT_PATH torch_root)
add_library(libtorch INTERFACE)
# Or ATen/TensorOperators.h includes every operator.
target_compile_definitions(libtorch INTERFACE AT_PER_OPERATOR_HEADERS)

if(NOT TORCH_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  # A wheel carries other projects' headers too, which must not hide the ones we link against.
  set(torch_headers ${PROJECT_BINARY_DIR}/libtorch)
  file(MAKE_DIRECTORY ${torch_headers})
  foreach(folder ATen c10 caffe2 torch)
    file(CREATE_LINK ${TORCH_INCLUDE}/${folder} ${torch_headers}/${folder} SYMBOLIC)
  endforeach()
  target_include_directories(libtorch SYSTEM INTERFACE ${torch_headers})
endif()

function(find_torch_library name)
  find_library(${name}_LIBRARY ${name} PATHS ${torch_root}/lib NO_DEFAULT_PATH REQUIRED)
endfunction()

find_torch_library(c10)
find_torch_library(torch_cpu)
# Without OpenMP, at::parallel_for runs on one thread in silence.
target_link_libraries(libtorch INTERFACE ${c10_LIBRARY} ${torch_cpu_LIBRARY} OpenMP::OpenMP_CXX)

find_library(BLAS_LIBRARY blas REQUIRED)

if(PINNION_CUDA)
  find_package(CUDAToolkit REQUIRED)
  find_torch_library(c10_cuda)
  find_torch_library(torch_cuda)
  # Loading torch_cuda registers its kernels. A program need name none of its symbols, so
  # --as-needed would drop it.
  target_link_libraries(libtorch INTERFACE
    "-Wl,--push-state,--no-as-needed,${torch_cuda_LIBRARY},${c10_cuda_LIBRARY},--pop-state"
    ${c10_cuda_LIBRARY} CUDA::cudart)
endif()
