pinnion_library(optim libtorch pinnion_proto ${BLAS_LIBRARY})
