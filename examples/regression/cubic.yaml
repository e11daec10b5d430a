# A job with data and no equation is a regression. These twenty points lie on a cubic, and
# least squares gives back its coefficients.
name: cubic
problem:
  domain:
    - -pi <= x <= pi
  unknowns: [y]
  data: [cubic.csv]
  reference:
    - y = x^3 + 2*x^2 - 3*x + 5
model:
  polynomial: {degree: 3, basis: monomial}
