# A cup's cooling rate and its room's temperature, from noisy readings.
# true: k = 0.0012
# true: T_room = 21
name: noisy_fit
problem:
  domain:
    - 0 <= t <= 2400
  unknowns: [T]
  fit:
    - k = 1 where k > 0  # The guess may be far off.
    - T_room = 10
  equations:
    - T' = -k*(T - T_room)
  conditions:
    - T(0) = 90
  data: [noisy_fit.csv]
  reference:
    - T = 21 + 69*exp(-0.0012*t)
