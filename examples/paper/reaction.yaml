# Reaction by Adam, L-BFGS and NNCG, sized for a GPU. It is the best run's recipe in
# Rathore et al., "Challenges in Training PINNs" (ICML 2024). docs/experiments.md has smaller sizes.
name: paper_reaction
problem:
  domain:
    - 0 <= x <= 2*pi
    - 0 <= t <= 1
  unknowns: [u]
  define:
    - rho = 5
    - h = exp(-(x - pi)^2 / (2*(pi/4)^2))
  equations:
    - u_t = rho*u*(1 - u)
  conditions:
    - u(x, 0) = h
    - u(0, t) = u(2*pi, t)
  reference:
    - u = h*exp(rho*t) / (h*exp(rho*t) + 1 - h)
model:
  mlp: {width: 200, depth: 3, activation: tanh, init: xavier_normal}
points: {interior: 10000, boundary: 257, method: random, resample_every: 0}
scaling: none  # Raw inputs and outputs, and every term weighted 1.
precision: float32
schedule:
  - adam: {steps: 1000, learning_rate: 1e-3}
  - lbfgs: {steps: 40000, history: 100}
  - nncg: {steps: 2000, rank: 60, damping: 1e-2}
