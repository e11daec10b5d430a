# The cubic of sine.yaml by L-BFGS, one point a step. In 20 passes over the data it never
# settles, because each step fits its own point and forgets the others.
name: sine_lbfgs
problem:
  domain:
    - -pi <= x <= pi
  unknowns: [y]
  data: [sine.csv]
  reference:
    - y = sin(x)
model:
  polynomial: {degree: 3, basis: monomial}
scaling: none
schedule:
  - lbfgs: {steps: 400, history: 10, iterations: 4, learning_rate: 1, batch: 1}
