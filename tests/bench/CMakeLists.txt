add_executable(bench main.cc)
target_link_libraries(bench PRIVATE pinnion_oracle pinnion_train)
