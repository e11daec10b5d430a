# Logistic growth of a Gaussian bump. The solution has a kink at the seam, so only the values at
# the two ends are tied: `periodic in x` would tie the slopes too.
name: reaction
problem:
  domain:
    - 0 <= x <= 2*pi
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - rho = 5
    - h = exp(-(x - pi)^2 / (2*(pi/4)^2))
  equations:
    - u_t = rho*u*(1 - u)
  conditions:
    - u(x, 0) = h
    - u(0, t) = u(2*pi, t)
  reference:
    - u = h*exp(rho*t) / (h*exp(rho*t) + 1 - h)
