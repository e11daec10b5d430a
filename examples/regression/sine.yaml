# The least-squares cubic through twenty points of a sine.
name: sine
problem:
  domain:
    - -pi <= x <= pi
  unknowns: [y]
  data: [sine.csv]
  reference:
    - y = sin(x)
model:
  polynomial: {degree: 3, basis: monomial}
