# A ball that heats the air: three dimensions, and a Robin condition.
name: cooled_ball
problem:
  domain:
    - -R <= x <= R
    - -R <= y <= R
    - -R <= z <= R
    - x^2 + y^2 + z^2 <= R^2
  unknowns: [T]
  define:
    - R = 0.04
    - k = 0.5
    - h = 15
    - q = 4000
    - T_air = 278
  equations:
    - k*laplace(T) + q = 0
  conditions:
    - -k*dn(T) = h*(T - T_air) on boundary
  reference:
    - T = T_air + q*R/(3*h) + q*(R^2 - x^2 - y^2 - z^2)/(6*k)
