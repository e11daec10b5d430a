pinnion_library(math absl::flat_hash_map)
