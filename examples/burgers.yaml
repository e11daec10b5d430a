# Burgers' equation: a sine steepens into a front at x = 0. There is no reference, so the error
# estimate is the only measure of the answer.
name: burgers
problem:
  domain:
    - -1 <= x <= 1
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - nu = 0.01/pi
  equations:
    - u_t + u*u_x = nu*u_xx
  conditions:
    - u(x, 0) = -sin(pi*x)
    - u = 0 on boundary
