if(PINNION_SERVICE)
  pinnion_library(store pinnion_wire SQLite3::SQLite3)
endif()
