pinnion_library(text pinnion_local)
