"""Small problems with closed forms, and helpers for the package's tests."""

import time

# u = x (1 - x) / 2. A polynomial is solved at once.
BAR = {
    "domain": "0 <= x <= 1",
    "unknowns": "u",
    "define": {"f": 1},
    "equations": "u'' = -f",
    "conditions": "u = 0 on boundary",
    "model": {"polynomial": {"degree": 3}},
}
TINY = {**BAR, "model": {"mlp": {"width": 4, "depth": 1}}}
ENDLESS = {**TINY, "schedule": [{"adam": {"seconds": 10000}}]}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def await_training(job):
    next(event for event in job.events() if event.HasField("progress"))
