"""Evaluating, drawing and keeping results."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from jobs import BAR, TINY

import pinnion


@pytest.fixture(scope="module")
def plate():
    """u = x y (1 + φ) and v = x + y, on a plate with a hole."""
    return pinnion.solve(
        domain=["-1 <= x <= 1", "-1 <= y <= 2", "x^2 + y^2 >= 0.25"],
        parameters={"φ": (0, 1)},
        unknowns=["u", "v"],
        equations=["laplace(u) = 0", "-laplace(v) = 0"],
        conditions=["u = x*y*(1 + φ) on boundary", "v = x + y on boundary"],
        reference="v = x + y",
        model={"polynomial": {"degree": 2}},
    )


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_points_broadcast_and_unknowns_unpack(plate):
    x, y = np.linspace(0.5, 1, 4)[:, None], np.linspace(-1, 2, 3)
    u, v = values = plate(x, y=y, φ=0.5)
    np.testing.assert_allclose(u, 1.5 * x * y, atol=1e-10)
    np.testing.assert_allclose(v, x + y, atol=1e-10)
    assert values.v is v
    other_phi = {"\N{GREEK PHI SYMBOL}": 1}
    assert plate.eval("u_xy", "v", x=1, y=1, **other_phi) == pytest.approx((2, 2))
    assert plate.eval("u_x", 1, 2, 0) == pytest.approx(2)
    with pytest.raises(pinnion.BadInput, match="each variable once"):
        plate(1, 1, 1, x=1)
    assert isinstance(plate(1, 1, 1).u, float)
    assert plate([], 1, 1).u.shape == (0,)
    assert plate.variables == {"x": (-1, 1), "y": (-1, 2), "φ": (0, 1)}


def test_a_million_points_come_back_in_order(plate):
    x, y, p = np.random.default_rng(0).uniform(0.5, 1, (3, 1000, 1000))
    np.testing.assert_allclose(plate(x.T, y, p).u, x.T * y * (1 + p), atol=1e-10)


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ({"x": 1, "y": 1}, "give `φ` too"),
        ({"x": 1, "y": 1, "φ": 1, "k": 2}, "`k` is not a variable"),
        ({"x": [1, 1], "y": [1, 1, 1], "φ": 1}, "do not broadcast"),
        ({"x": np.nan, "y": 1, "φ": 1}, "not finite"),
    ],
)
def test_bad_points_are_refused(plate, points, words):
    with pytest.raises(pinnion.BadInput, match=words):
        plate(**points)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda result: result("u", x=1), r'result.eval\("u"'),
        (lambda result: result.eval(["u", "v"], 1, 1, 1), "an argument of its own"),
        (lambda result: result.plot(["u", "v"]), "an argument of its own"),
        (lambda result: result.grid("u"), "number of nodes first"),
        (lambda result: result.at_stage(-9), "no stage -9"),
    ],
)
def test_a_misplaced_argument_is_explained(plate, call, words):
    with pytest.raises(pinnion.BadInput, match=words):
        call(plate)


def test_a_point_outside_the_domain_warns(plate):
    with pytest.warns(pinnion.PinnionWarning, match="outside the domain"):
        plate(0, 0, 0)


def test_a_grid_is_blank_in_the_hole(plate):
    grid = plate.grid(30, "u", φ=[1, 0])
    x, y, p = np.meshgrid(*grid.nodes.values(), indexing="ij")
    expected = np.where(x**2 + y**2 >= 0.25, x * y * (1 + p), np.nan)
    assert expected.shape == (30, 30, 2)
    np.testing.assert_allclose(grid.values["u"], expected, atol=1e-10)


def test_plots_show_the_solution(plate):
    first = plate.plot()
    assert first.get_title() == "u, φ = 0.5"
    assert first.figure.axes[1].get_title() == "v, φ = 0.5"
    drawn = first.collections[0].get_array()
    assert drawn[-1, -1] == pytest.approx(3)
    assert drawn.mask.mean() == pytest.approx(np.pi / 4 / 6, rel=0.02)

    curves = plate.plot("v", y=[1, 2]).lines
    assert [line.get_label() for line in curves] == ["y = 1", "y = 2"]
    np.testing.assert_allclose(curves[1].get_ydata(), curves[1].get_xdata() + 2, atol=1e-10)
    assert [line.get_label() for line in plate.plot_history().lines] == ["loss", "error of v"]


@pytest.mark.filterwarnings("ignore:unconverged")
def test_the_history_and_the_stages_are_kept():
    result = pinnion.solve(
        **TINY | {"equations": "-u'' = f"},
        schedule=[{"adam": {"steps": 2}}, {"gauss_newton": {"steps": 20}}],
    )
    history = pd.DataFrame(result.history)
    assert history["optimizer"].unique().tolist() == ["adam", "gauss_newton"]
    np.testing.assert_allclose(history["-u'' = f"] + history["u = 0 on boundary"], history["loss"])
    assert abs(result.at_stage(-1)(0.5) - 1 / 8) < 1e-3 < abs(result.at_stage(0)(0.5) - 1 / 8)


def test_a_saved_result_serves_the_command_line_and_back(tmp_path, cli):
    result = pinnion.solve(**BAR, reference={"x": [0.2, 0.5], "u": [0.08, 0.125]})
    result.save(tmp_path / "saved")
    assert pinnion.load(tmp_path / "saved").files == result.files
    cli("run", tmp_path / "saved/job.yaml", "--out", tmp_path / "again")
    assert pinnion.load(tmp_path / "again")(0.3) == pytest.approx(result(0.3), rel=1e-12)
    result.report(tmp_path / "bar.html")
    assert "converged" in (tmp_path / "bar.html").read_text()


def test_saving_loses_no_file(tmp_path, plate):
    (tmp_path / "job.yaml").write_text("mine")
    with pytest.raises(FileExistsError, match=r"job\.yaml would be lost"):
        plate.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["job.yaml"]
    plate.save(tmp_path, overwrite=True)
    plate.save(tmp_path)
    assert pinnion.load(tmp_path).job == plate.job
    with pytest.raises(pinnion.BadInput, match="no file's name"):
        pinnion.Result({**plate.files, "../out": b""}).save(tmp_path)


def test_a_result_outlives_its_server_and_pickles(plate):
    pinnion.close()
    assert pickle.loads(pickle.dumps(plate))(1, 1, 0) == plate(1, 1, 0) == pytest.approx((1, 2))
