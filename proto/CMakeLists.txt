add_library(pinnion_proto STATIC pinnion/v1/range.proto pinnion/v1/spec.proto pinnion/v1/result.proto pinnion/v1/spectrum.proto)
target_include_directories(pinnion_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pinnion_proto PUBLIC protobuf::libprotobuf)
protobuf_generate(TARGET pinnion_proto IMPORT_DIRS .)
