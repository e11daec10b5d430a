# A heating wire in its sheath: two materials, joined at an interface.
name: interface
problem:
  domain:
    - -b <= x <= b
    - -b <= y <= b
    - r <= b
  unknowns: [wire, sheath]
  define:
    - a = 0.001
    - b = 0.003
    - k1 = 12
    - k2 = 0.3
    - q = 2e7
    - r = sqrt(x^2 + y^2)
  equations:
    - k1*laplace(wire) + q = 0 where r <= a
    - laplace(sheath) = 0 where r >= a
  conditions:
    - sheath = 300 on boundary
    - wire = sheath at r = a
    - k1*(x*wire_x + y*wire_y) = k2*(x*sheath_x + y*sheath_y) at r = a  # The flux along (x, y).
  reference:
    - wire = 300 + q*a^2/(2*k2)*log(b/a) + q*(a^2 - r^2)/(4*k1)
    - sheath = 300 + q*a^2/(2*k2)*log(b/r)
