if(PINNION_SERVICE)
  pinnion_library(service pinnion_store gRPC::grpc++_reflection absl::log absl::log_initialize
                  nlohmann_json::nlohmann_json prometheus-cpp::pull)
  if(TARGET pinnion_solve)
    target_link_libraries(pinnion_service PUBLIC pinnion_solve)
    pinnion_program(pinnion-server pinnion_service CLI11::CLI11)
  endif()
endif()
