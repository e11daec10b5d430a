add_library(pinnion_proto STATIC pinnion/v1/range.proto pinnion/v1/spec.proto pinnion/v1/result.proto pinnion/v1/spectrum.proto pinnion/v1/inspection.proto)
target_include_directories(pinnion_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pinnion_proto PUBLIC protobuf::libprotobuf)
protobuf_generate(TARGET pinnion_proto IMPORT_DIRS .)

# The service
if(PINNION_SERVICE)
  add_library(pinnion_job_proto STATIC pinnion/v1/job.proto pinnion/v1/job_service.proto pinnion/v1/worker_service.proto)
  target_link_libraries(pinnion_job_proto PUBLIC pinnion_proto)
  protobuf_generate(TARGET pinnion_job_proto IMPORT_DIRS .)

  # Objects, so that they are linked although only reflection looks for them.
  add_library(pinnion_health OBJECT grpc/health/v1/health.proto)
  target_link_libraries(pinnion_health PRIVATE pinnion_proto)
  protobuf_generate(TARGET pinnion_health IMPORT_DIRS .)

  add_library(pinnion_grpc STATIC)
  add_dependencies(pinnion_grpc pinnion_health)
  target_link_libraries(pinnion_grpc PUBLIC pinnion_job_proto gRPC::grpc++)
  # Glue that no time is spent in, and that compiles in half the time this way.
  target_compile_options(pinnion_grpc PRIVATE -O0)
  protobuf_generate(
    TARGET pinnion_grpc
    PROTOS pinnion/v1/job_service.proto pinnion/v1/worker_service.proto grpc/health/v1/health.proto
    IMPORT_DIRS .
    LANGUAGE grpc
    GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
    PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
endif()
