add_executable(study main.cc report.cc trial.cc)
target_link_libraries(study PRIVATE pinnion_solve absl::flags absl::flags_parse)
