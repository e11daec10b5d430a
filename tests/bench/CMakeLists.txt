add_executable(bench main.cc solves.cc steps.cc)
# It spends its time in the libraries.
target_compile_options(bench PRIVATE -O0)
target_link_libraries(bench PRIVATE pinnion_oracle pinnion_solve)
