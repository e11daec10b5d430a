# The string of wave.yaml, with a polynomial in place of a network. The problem is linear, so one
# factorization solves it; its solution is smooth, so the error is near that of rounding.
name: wave_chebyshev
problem:
  domain:
    - 0 <= x <= 1
    - 0 <= t <= 1
  unknowns: [u]
  equations:
    - u_tt = 4*u_xx
  conditions:
    - u(x, 0) = sin(pi*x) + sin(5*pi*x)/2
    - u_t(x, 0) = 0
    - u = 0 on boundary
  reference:
    - u = sin(pi*x)*cos(2*pi*t) + sin(5*pi*x)*cos(10*pi*t)/2
model:
  polynomial: {degree: 46, basis: chebyshev}
