pinnion_library(optim libtorch pinnion_proto ${BLAS_LIBRARY})
if(PINNION_CUDA)
  target_link_libraries(pinnion_optim PRIVATE CUDA::cublas)
endif()
