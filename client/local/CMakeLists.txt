pinnion_library(local pinnion_wire absl::crc32c absl::str_format)
