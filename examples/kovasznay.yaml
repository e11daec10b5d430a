# Kovasznay's flow behind a grid: the steady Navier-Stokes equations.
name: kovasznay
problem:
  domain:
    - -0.5 <= x <= 1
    - -0.5 <= y <= 1.5
  unknowns: [u, v, p]
  define:
    - Re = 40
    - L = Re/2 - sqrt(Re^2/4 + 4*pi^2)
  equations:
    - u*u_x + v*u_y + p_x = laplace(u)/Re
    - u*v_x + v*v_y + p_y = laplace(v)/Re
    - u_x + v_y = 0
  conditions:
    - u = 1 - exp(L*x)*cos(2*pi*y) on boundary
    - v = L/(2*pi)*exp(L*x)*sin(2*pi*y) on boundary
    - p(1, y) = (1 - exp(2*L))/2  # The equations fix the pressure only up to a constant.
  reference:
    - u = 1 - exp(L*x)*cos(2*pi*y)
    - v = L/(2*pi)*exp(L*x)*sin(2*pi*y)
    - p = (1 - exp(2*L*x))/2
