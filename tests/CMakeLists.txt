find_package(GTest CONFIG REQUIRED)

# Job files
pinnion_test(spec pinnion_spec)

# The language
pinnion_test(math pinnion_math)
pinnion_test(problem pinnion_problem)

# The optimizers
pinnion_test(optim pinnion_optim)

# The engine
add_subdirectory(oracle)
add_subdirectory(bench)
pinnion_test(loss pinnion_oracle)
pinnion_test(solve pinnion_solve)

# The service
