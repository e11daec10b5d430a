# A sine wave that crosses the domain six times. Networks tend to give up and fade to zero.
name: convection
problem:
  domain:
    - 0 <= x <= 2*pi
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - beta = 40
  equations:
    - u_t + beta*u_x = 0
  conditions:
    - u(x, 0) = sin(x)
    - periodic in x
  reference:
    - u = sin(x - beta*t)
