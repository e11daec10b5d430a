# Convection by Adam, L-BFGS and NNCG, sized for a GPU. It is the best run's recipe in
# Rathore et al., "Challenges in Training PINNs" (ICML 2024). docs/experiments.md has smaller sizes.
name: paper_convection
problem:
  domain:
    - 0 <= x <= 2*pi
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - beta = 40
  equations:
    - u_t + beta*u_x = 0
  conditions:
    - u(x, 0) = sin(x)
    - u(0, t) = u(2*pi, t)
  reference:
    - u = sin(x - beta*t)
model:
  mlp: {width: 200, depth: 3, activation: tanh, init: xavier_normal}
points: {interior: 10000, boundary: 257, method: random, resample_every: 0}
scaling: none  # Raw inputs and outputs, and every term weighted 1.
precision: float32
schedule:
  - adam: {steps: 11000, learning_rate: 1e-4}
  - lbfgs: {steps: 30000, history: 100}
  - nncg: {steps: 2000, rank: 60, damping: 1e-2}
