# A cold bar whose end is heated at once. Two conditions clash at a corner, as `pinnion check` says.
name: clashing_corner
problem:
  domain:
    - 0 <= x <= 1
    - 0 <= t <= 0.01
  unknowns: [u]
  equations:
    - u_t = u_xx
  conditions:
    - u(x, 0) = 0
    - u(0, t) = 1
    - u(1, t) = 0
  reference:
    - u = 1 - erf(x/(2*sqrt(t)))
