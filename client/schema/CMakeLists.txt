# Runs during the build, and is not installed.
add_executable(write_schema main.cc)
target_link_libraries(write_schema PRIVATE pinnion_spec nlohmann_json::nlohmann_json)
set_target_properties(write_schema PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(write_schema PRIVATE -O0)

# Compiled descriptors lack the comments, which are the schema's descriptions.
set(protos ${PROJECT_SOURCE_DIR}/proto)
add_custom_command(
  OUTPUT job.schema.json
  COMMAND protobuf::protoc -I ${protos} --include_imports --include_source_info -o spec.binpb pinnion/v1/spec.proto
  COMMAND write_schema spec.binpb job.schema.json
  DEPENDS write_schema ${protos}/pinnion/v1/spec.proto
  VERBATIM)
add_custom_target(job_schema DEPENDS job.schema.json)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/job.schema.json DESTINATION share/pinnion)
