find_package(GTest CONFIG REQUIRED)

# Job files
pinnion_test(spec pinnion_spec)

# The language

# The optimizers

# The engine

# The service
