pinnion_library(remote pinnion_local)
target_link_libraries(pinnion_remote INTERFACE $<TARGET_OBJECTS:pinnion_health>)
