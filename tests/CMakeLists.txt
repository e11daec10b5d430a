find_package(GTest CONFIG REQUIRED)

# Job files
pinnion_test(spec pinnion_spec)

# The language

# The optimizers
pinnion_test(optim pinnion_optim)

# The engine

# The service
