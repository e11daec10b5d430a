# The wave by Adam, L-BFGS and NNCG, sized for a GPU. It is the best run's recipe in
# Rathore et al., "Challenges in Training PINNs" (ICML 2024). docs/experiments.md has smaller sizes.
name: paper_wave
problem:
  domain:
    - 0 <= x <= 1
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - c = 2
    - m = 5
  equations:
    - u_tt = c^2 * u_xx
  conditions:
    - u(x, 0) = sin(pi*x) + sin(m*pi*x)/2
    - u_t(x, 0) = 0
    - u(0, t) = 0
    - u(1, t) = 0
  reference:
    - u = sin(pi*x)*cos(c*pi*t) + sin(m*pi*x)*cos(m*c*pi*t)/2
model:
  mlp: {width: 200, depth: 3, activation: tanh, init: xavier_normal}
points: {interior: 10000, boundary: 257, method: random, resample_every: 0}
scaling: none  # Raw inputs and outputs, and every term weighted 1.
precision: float32
schedule:
  - adam: {steps: 1000, learning_rate: 1e-4}
  - lbfgs: {steps: 40000, history: 100}
  - nncg: {steps: 2000, rank: 60, damping: 1e-2}
