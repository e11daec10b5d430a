# Allen-Cahn: two phases, u = 1 and u = -1, separate along thin layers. It has no closed form, and
# the first profile has a kink at the seam.
name: allen_cahn
problem:
  domain:
    - -1 <= x <= 1
    - 0 <= t <= 1
  unknowns: [u]
  equations:
    - u_t = 0.0001*u_xx + 5*u - 5*u^3
  conditions:
    - u(x, 0) = x^2*cos(pi*x)
    - periodic in x
