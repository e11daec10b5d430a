"""What `predict --out` writes is read back by meshio and NumPy, to the values of its CSV."""

import io
import json
from xml.etree import ElementTree

import meshio
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("one_server")

SIDE = 7
ODD_NAME = "if(x < 0, u, 2*u)"


@pytest.fixture(scope="module")
def models(cli, tmp_path_factory):
    """Folders of results by their variables. Each model is their sum, and x and y have a hole."""
    folder = tmp_path_factory.mktemp("models")
    for variables in ["x", "xy", "xyzt"]:
        problem = {
            "domain": [f"-3 <= {v} <= 3" for v in variables]
            + ["x^2 + y^2 >= 0.25"] * ("y" in variables),
            "unknowns": ["u"],
            "equations": ["u = " + " + ".join(variables)],
        }
        job = {
            "problem": problem,
            "model": {"polynomial": {"degree": 1}},
            "points": {"method": "sobol"},
        }
        (folder / "job.json").write_text(json.dumps(job))
        cli("run", "job.json", "--out", variables, cwd=folder)
    return folder


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str).map(float)


def volumes(mesh, edges):
    """Signed, from the edges that leave each cell's first corner in VTK's order."""
    corners = mesh.points[mesh.cells[0].data][:, :, : len(edges)]
    return np.linalg.det(corners[:, edges] - corners[:, :1])


def test_a_map_with_a_hole_is_the_same_in_every_format(cli, models, tmp_path):
    words = [
        "predict",
        models / "xy",
        "--grid",
        SIDE,
        "--expr",
        "u",
        "--expr",
        ODD_NAME,
        "--expr",
        "x",
    ]
    for name in ["a.csv", "a.npy", "a.vtu"]:
        cli(*words, "--out", tmp_path / name)
    text = cli(*words).stdout
    assert (tmp_path / "a.csv").read_text() == text
    rows = table(text).iloc[:, :-1]
    np.testing.assert_allclose(rows.u, rows.x + rows.y, atol=1e-12)

    grid = np.load(tmp_path / "a.npy")
    assert grid.shape == (SIDE, SIDE)
    assert np.argwhere(np.isnan(grid["u"])).tolist() == [[3, 3]]
    np.testing.assert_allclose([grid["x"], grid["y"]], np.mgrid[-3:4, -3:4], atol=1e-15)
    assert pd.DataFrame(grid[~np.isnan(grid["u"])]).equals(rows)

    mesh = meshio.read(tmp_path / "a.vtu")
    assert pd.DataFrame(mesh.point_data).sort_values(["x", "y"], ignore_index=True).equals(rows)
    assert (mesh.points[:, 0] == mesh.point_data["x"]).all()
    assert mesh.cells[0].type == "quad"
    np.testing.assert_allclose(volumes(mesh, [1, 3]), np.ones(6 * 6 - 4))


def test_a_solid_in_time_is_a_series(cli, models, tmp_path):
    words = ["predict", models / "xyzt", "--grid", SIDE, "--out"]
    assert ".pvd" in cli(*words, tmp_path / "a.vtu", status=2).stderr
    cli(*words, tmp_path / "a&b.pvd")
    series = list(ElementTree.parse(tmp_path / "a&b.pvd").iter("DataSet"))
    np.testing.assert_allclose([float(s.get("timestep")) for s in series], range(-3, 4), atol=1e-15)
    for entry in series:
        mesh = meshio.read(tmp_path / entry.get("file"))
        assert mesh.cells[0].type == "hexahedron"
        np.testing.assert_allclose(volumes(mesh, [1, 3, 4]), np.ones((6 * 6 - 4) * 6))
        expected = mesh.points.sum(axis=1) + float(entry.get("timestep"))
        np.testing.assert_allclose(mesh.point_data["u"], expected, atol=1e-12)


def test_lines_and_loose_points(cli, models, tmp_path):
    cli("predict", models / "x", "--grid", 3, "--out", tmp_path / "line.VTU")
    line = meshio.read(tmp_path / "line.VTU", "vtu")
    assert line.cells_dict["line"].tolist() == [[0, 1], [1, 2]]
    for name in ["a.vtu", "a.npy"]:
        cli(
            "predict",
            models / "xy",
            "--points",
            "-",
            "--out",
            tmp_path / name,
            input="y,x\n1,2\n-3,1\n",
        )
    cloud = meshio.read(tmp_path / "a.vtu")
    assert cloud.points.tolist() == [[2, 1, 0], [1, -3, 0]]
    assert cloud.cells[0].type == "vertex"
    np.testing.assert_allclose(
        [cloud.point_data["u"], np.load(tmp_path / "a.npy")["u"]], [[3, -2]] * 2
    )


def test_a_refusal_loses_nothing(cli, models, tmp_path):
    mine = tmp_path / "mine.csv"
    mine.write_text("x\n1\n")
    words = ["predict", models / "x", "--points", mine, "--out"]
    assert "would be lost" in cli(*words, mine, status=2).stderr
    assert ".npy" in cli(*words, tmp_path / "a.xlsx", status=2).stderr
    assert "time series" in cli(*words, tmp_path / "a.pvd", status=2).stderr
    assert "No such file" in cli(*words, tmp_path / "no/a.csv", status=2).stderr
    cli("predict", models / "x", "--grid", 3, "--expr", "w", "--out", mine, status=2)
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "x\n1\n"
