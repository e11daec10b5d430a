find_package(GTest CONFIG REQUIRED)

# Job files
pinnion_test(spec pinnion_spec)

# The language
pinnion_test(math pinnion_math)
pinnion_test(problem pinnion_problem)

# The optimizers
pinnion_test(optim pinnion_optim)

# The engine
add_subdirectory(oracle)
add_subdirectory(bench)
pinnion_test(loss pinnion_oracle)
pinnion_test(solve pinnion_solve)
add_subdirectory(trials)

# The service
if(PINNION_SERVICE)
  pinnion_test(wire pinnion_wire)
  pinnion_test(store pinnion_store)
  pinnion_test(client pinnion_client)
  pinnion_test(service pinnion_service pinnion_worker)
  add_subdirectory(rig)
  add_subdirectory(chaos)
  add_subdirectory(service_bench)
  pinnion_test(end_to_end pinnion_rig nlohmann_json::nlohmann_json absl::strings)
  add_dependencies(end_to_end_test programs)
  target_compile_definitions(end_to_end_test PRIVATE PINNION_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

  foreach(script backup monitoring)
    add_test(NAME ${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/deploy/${script}.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${script} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()

  add_test(NAME python COMMAND ${PROJECT_SOURCE_DIR}/dev python -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

# The study
add_subdirectory(study)

# The fuzzers
add_subdirectory(fuzz)
