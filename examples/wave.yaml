# A plucked string with two modes. Optimizers that use gradients alone stall near two digits here.
name: wave
problem:
  domain:
    - 0 <= x <= 1
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - c = 2
  equations:
    - u_tt = c^2 * u_xx
  conditions:
    - u(x, 0) = sin(pi*x) + sin(5*pi*x)/2
    - u_t(x, 0) = 0
    - u = 0 on boundary
  reference:
    - u = sin(pi*x)*cos(c*pi*t) + sin(5*pi*x)*cos(5*c*pi*t)/2
