# Korteweg-de Vries: a tall soliton overtakes a short one. A third derivative needs a third
# condition in x.
name: kdv
problem:
  domain:
    - -6 <= x <= 6
    - -0.2 <= t <= 0.2
  unknowns: [u]
  define:
    - s = 12*(3 + 4*cosh(2*x - 8*t) + cosh(4*x - 64*t)) / (3*cosh(x - 28*t) + cosh(3*x - 36*t))^2
  equations:
    - u_t + 6*u*u_x + u_xxx = 0
  conditions:
    - u = s at t = -0.2
    - u = s on boundary
    - u_x = diff(s, x) at x = 6
  reference:
    - u = s
