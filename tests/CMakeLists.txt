find_package(GTest CONFIG REQUIRED)

# The language

# The optimizers

# The engine

# The service
