"""The NumPy code of docs/results.md gives what `predict` gives, for every kind of model."""

import json
import re

import numpy as np
import pytest
from safetensors import safe_open

pytestmark = pytest.mark.usefixtures("one_server")

HEAT = {
    "domain": ["0 <= x <= 2", "0 <= t <= 0.1"],
    "unknowns": ["u"],
    "equations": ["u_t = u_xx"],
    "conditions": ["u(x, 0) = sin(pi*x)", "periodic in x"],
}
SMALL = {"mlp": {"width": 5, "depth": 2}}
RACE = {"race": {"networks": [SMALL["mlp"]]}}  # Only a race begins with corners.
BRIEF = [{"gauss_newton": {"steps": 3}}]


def network(windows):
    return windows[0]["networks"][0]


# Each job, and what its model must have for the case to mean anything.
CASES = {
    "unscaled float32": (
        {
            "problem": HEAT,
            "model": SMALL,
            "schedule": BRIEF,
            "scaling": "none",
            "precision": "float32",
        },
        lambda windows: not windows[0]["axes"][0]["scaled"],
    ),
    "periodic polynomial": (
        {"problem": HEAT, "model": {"polynomial": {"degree": 3}}},
        lambda windows: network(windows)["features"] == "chebyshev",
    ),
    "monomials, fewer variables and a constant": (
        {
            "problem": {
                "domain": ["1 <= x <= 2", "-1 <= y <= 3"],
                "unknowns": ["u", "a(y)"],
                "fit": ["k = 1 where k > 0"],
                "equations": ["u = k*x*a + y", "a = y^2"],
                "conditions": ["u(1, 1) = 3"],
            },
            "model": {"polynomial": {"degree": 2, "basis": "monomial"}},
        },
        lambda windows: len(windows[0]["networks"]) == 3,
    ),
    "march": (
        {
            "problem": {
                "domain": ["0 <= t <= 90"],
                "unknowns": ["y", "v"],
                "equations": ["y' = v", "v' = -y"],
                "conditions": ["y(0) = 1", "v(0) = 0"],
            }
        },
        lambda windows: len(windows) > 2,
    ),
    "expansions in time windows": (
        {
            "problem": HEAT,
            "model": {"mlp": SMALL["mlp"] | {"windows": 2}},
            "stop": {"tolerance": 1e-3},
        },
        lambda windows: len(windows) == 2 and windows[0]["anchors"] > 1,
    ),
    "periodic corner of diffusion": (
        {
            "problem": HEAT | {"conditions": ["u(x, 0) = x", "periodic in x"]},
            "model": RACE,
            "stop": {"steps": 3},
        },
        lambda windows: any(c["diffusive"] and c["period"] for c in network(windows)["corners"]),
    ),
    "corner in space": (
        {
            "problem": {
                "domain": ["0 <= x <= 1", "0 <= y <= 2"],
                "unknowns": ["u"],
                "equations": ["laplace(u) = 0"],
                "conditions": ["u = 1 at y = 2", "u = 0 at x = 0 or x = 1 or y = 0"],
            },
            "model": RACE,
            "stop": {"steps": 3},
        },
        lambda windows: any(not c["diffusive"] for c in network(windows)["corners"]),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_numpy_alone_evaluates_a_model(case, root, cli, tmp_path):
    job, has_its_kind = CASES[case]
    (tmp_path / "job.json").write_text(json.dumps(job))
    cli("run", "job.json", "--out", "out", cwd=tmp_path)
    cli("predict", "out", "--grid", 23, "--out", "grid.npy", cwd=tmp_path)
    model = tmp_path / "out/model.safetensors"
    with safe_open(model, "np") as file:
        variables = file.metadata()["variables"].split(",")
        assert has_its_kind(json.loads(file.metadata()["windows"]))

    manual = {}
    exec(re.search("```python\n(.*?)```", (root / "docs/results.md").read_text(), re.S)[1], manual)
    grid = np.load(tmp_path / "grid.npy")
    fields = manual["evaluate"](model, **{name: grid[name] for name in variables})
    assert (*variables, *fields) == grid.dtype.names
    for name, values in fields.items():
        np.testing.assert_allclose(values, grid[name], rtol=0, atol=1e-4 if "32" in case else 1e-8)
