# One static library, pinnion_NAME, from the folder's sources but main.cc. ARGN is what it links.
function(pinnion_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(pinnion_${name} STATIC ${sources})
  target_include_directories(pinnion_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(pinnion_${name} PUBLIC ${ARGN})
endfunction()

# A program in build/bin from the folder's main.cc.
function(pinnion_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(programs ${name})
  install(TARGETS ${name})
endfunction()

# One test program, NAME_test, from the sources in the folder NAME.
function(pinnion_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  # Tests compile in half the time, and spend theirs in the libraries.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
