# The cubic of sine.yaml by Adam, one point a step. It makes 2,000 passes over the data.
name: sine_adam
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
  - adam: {steps: 40000, learning_rate: 1e-3, weight_decay: 1e-4, batch: 1}
