# Each folder includes only those above it.
foreach(folder
    schema
    assets
    local
    remote
    text
    live
    export
    report
    commands)
  add_subdirectory(${folder})
endforeach()

add_library(pinnion_client ALIAS pinnion_commands)
pinnion_program(pinnion pinnion_client CLI11::CLI11 absl::log_initialize)
target_compile_definitions(pinnion PRIVATE PINNION_VERSION="${PROJECT_VERSION}")
