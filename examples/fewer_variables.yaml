# A rod that cools a stirred tank, whose temperature depends on time alone.
name: fewer_variables
problem:
  domain:
    - 0 <= x <= 1
    - 0 <= t <= 2
  unknowns: [u, tank(t)]
  equations:
    - u_t = u_xx
  conditions:
    - u(0, t) = 0
    - u(1, t) = tank
    - tank' = -tan(1)*u_x at x = 1
    - u(x, 0) = sin(x)
  reference:
    - u = exp(-t)*sin(x)
    - tank = exp(-t)*sin(1)
