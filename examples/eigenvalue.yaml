# A quantum oscillator's ground state: an eigenvalue as a fitted constant.
# true: E = 0.5
name: eigenvalue
problem:
  domain:
    - -7 <= x <= 7
  unknowns: [psi]
  fit:
    - E = 0.3
  equations:
    - -psi''/2 + x^2/2*psi = E*psi
  conditions:
    - psi = 0 on boundary
    - psi(0) = 1  # This rules out zero, and fixes E.
  reference:
    - psi = exp(-x^2/2)
