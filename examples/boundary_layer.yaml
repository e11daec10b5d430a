# Flow against a wall with little diffusion: a thin layer. It is 1/500 of the domain thick.
name: boundary_layer
problem:
  domain:
    - 0 <= x <= 1
  unknowns: [u]
  define:
    - eps = 0.002
  equations:
    - u' = eps*u'' + 1
  conditions:
    - u = 0 on boundary
  reference:
    - u = x - exp((x - 1)/eps)
