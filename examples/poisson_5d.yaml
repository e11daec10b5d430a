# Poisson's equation in five dimensions, where a mesh would be too large.
name: poisson_5d
problem:
  domain:
    - 0 <= x1 <= 1
    - 0 <= x2 <= 1
    - 0 <= x3 <= 1
    - 0 <= x4 <= 1
    - 0 <= x5 <= 1
  unknowns: [u]
  define:
    - g = cos(pi*x1) + cos(pi*x2) + cos(pi*x3) + cos(pi*x4) + cos(pi*x5)
  equations:
    - -laplace(u) = pi^2*g
  conditions:
    - u = g on boundary
  reference:
    - u = g
