# Helmholtz's equation, forced to have m by n waves. Try `--set n=8`; both must be whole numbers.
name: helmholtz
problem:
  domain:
    - -1 <= x <= 1
    - -1 <= y <= 1
  unknowns: [u]
  define:
    - m = 1
    - n = 4
    - mode = sin(m*pi*x)*sin(n*pi*y)
  equations:
    - laplace(u) + u = (1 - (m^2 + n^2)*pi^2)*mode
  conditions:
    - u = 0 on boundary
  reference:
    - u = mode
