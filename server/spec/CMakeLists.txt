pinnion_library(spec pinnion_proto absl::statusor absl::strings utf8_range::utf8_validity yaml-cpp::yaml-cpp)
