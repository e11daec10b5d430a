pinnion_library(export pinnion_local)
