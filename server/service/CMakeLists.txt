if(PINNION_SERVICE)
  pinnion_library(service pinnion_solve pinnion_store gRPC::grpc++_reflection absl::log absl::log_initialize
                  nlohmann_json::nlohmann_json prometheus-cpp::pull)
  pinnion_program(pinnion-server pinnion_service pinnion_health CLI11::CLI11)
endif()
