# Potential flow past a cylinder: a hole with a Neumann condition.
name: cylinder_flow
problem:
  domain:
    - -3 <= x <= 3
    - -2 <= y <= 2
    - r >= 1
  unknowns: [phi]
  define:
    - r = sqrt(x^2 + y^2)
  equations:
    - laplace(phi) = 0
  conditions:
    - dn(phi) = 0 on r = 1  # dn is the outward normal derivative.
    - phi = x + x/r^2 on boundary and r > 1
  reference:
    - phi = x + x/r^2
