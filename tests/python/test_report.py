"""Reports, opened in Chromium. With REPORT_SHOTS set, their screenshots go to that folder."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from browser import Browser

pytestmark = pytest.mark.usefixtures("one_server")

MARKUP = "</script><img src=x onerror=alert(1)><a href='http://example.invalid'>%{x}</a> {{data}}"
POLYNOMIAL = {"model": {"polynomial": {"degree": 2}}, "points": {"method": "sobol"}}
DECAY = {
    "domain": ["0 <= t <= 2"],
    "unknowns": ["y"],
    "equations": ["-y' = y"],
    "conditions": ["y(0) = 1"],
    "reference": ["y = exp(-t)"],
}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def run(cli, tmp_path):
    def solve(problem, *words, command="run", status=0, **job):
        (tmp_path / "job.json").write_text(json.dumps({"problem": problem, **job}))
        return cli(command, "job.json", "--out", "out", *words, cwd=tmp_path, status=status)

    return solve


@pytest.fixture
def show(chromium, tmp_path, request):
    """Opens a report, and returns its figures' traces by their captions."""

    def open_report(name="out/report.html"):
        assert (tmp_path / name).stat().st_size < 10e6
        chromium.open(tmp_path / name)
        if shots := os.environ.get("REPORT_SHOTS"):
            chromium.screenshot(Path(shots) / f"{request.node.name}.png")
        return figures(chromium)

    yield open_report
    assert chromium.faults == []


def figures(chromium):
    pairs = chromium.value(
        """[...document.querySelectorAll('figure')].map((f) => [f.firstChild.textContent.trim(),
             f.lastChild.data.map(({name, x, y, z}) => ({name, x: [...x], y: [...y], z}))])"""
    )
    return dict(reversed(pairs))


def numbers(values):
    return np.array(values, dtype=float)


def text(chromium):
    return chromium.value("document.querySelector('main').innerText")


def slide(chromium, place):
    chromium.value(
        f"""{{ const slider = document.querySelector('[type=range]');
            slider.value = {place} * slider.max;
            slider.dispatchEvent(new Event('input'));
            new Promise((done) => requestAnimationFrame(() => setTimeout(done))); }}"""
    )
    return figures(chromium)


def test_a_line_with_stages_and_spectra(cli, run, show, chromium, tmp_path):
    schedule = [{"adam": {"steps": 5}}, {"lbfgs": {"steps": 30}}]
    run(DECAY, name=MARKUP, model={"mlp": {"width": 5, "depth": 1}}, schedule=schedule)
    cli("spectrum", tmp_path / "out", "--probes", 2)
    drawn = show()
    model, reference = drawn["y"]
    truth = np.exp(-numbers(model["x"]))
    np.testing.assert_allclose(reference["y"], truth, atol=1e-6)
    error = abs(model["y"] - truth)
    np.testing.assert_allclose(drawn["Error of y"][0]["y"], error, atol=1e-6)
    np.testing.assert_allclose(drawn["Error of y after L-BFGS"][0]["y"], error, atol=1e-6)
    assert max(drawn["Error of y after Adam"][0]["y"]) > max(error)
    residual = abs(np.gradient(model["y"], model["x"], edge_order=2) + model["y"])
    np.testing.assert_allclose(drawn["Residual of -y' = y"][0]["y"], residual, atol=1e-3)
    assert [trace["name"] for trace in drawn["Loss by term"]] == ["-y' = y", "y(0) = 1"]
    for density in drawn["The whole loss"]:
        assert np.trapezoid(density["y"], density["x"]) == pytest.approx(1, abs=0.01)
    assert MARKUP in text(chromium)
    assert "Next: Give the schedule more steps" in text(chromium)
    assert not (tmp_path / "out/.pinnion/earlier-1").exists()


def test_a_hole_is_blank(run, show):
    domain = ["-1 <= x <= 1", "-2 <= y <= 2", "x^2 + y^2 >= 0.25"]
    problem = {"domain": domain, "unknowns": ["u"], "equations": ["laplace(u) = 0"]}
    run(problem | {"conditions": ["u = x*y + x on boundary"]}, **POLYNOMIAL)
    [heatmap] = show()["u"]
    x, y = np.meshgrid(heatmap["x"], heatmap["y"])
    expected = np.where(np.hypot(x, y) < 0.5 - 1e-9, np.nan, x * y + x)
    np.testing.assert_allclose(numbers(heatmap["z"]), expected, atol=1e-6)


@pytest.mark.parametrize("third", ["z", "t"])
def test_a_slider_moves_through_a_solid_or_time(third, run, show, chromium):
    domain = [f"0 <= {v} <= 1" for v in ["x", "y", third]]
    equations = [f"u = x + 2*y + 3*{third}", "a = y^2"]
    run({"domain": domain, "unknowns": ["u", "a(y)"], "equations": equations}, **POLYNOMIAL)
    drawn = show()
    [heatmap], [line] = drawn[f"u at {third} = 0.5"], drawn["a"]
    x, y = np.meshgrid(heatmap["x"], heatmap["y"])
    np.testing.assert_allclose(heatmap["z"], x + 2 * y + 1.5, atol=1e-6)
    np.testing.assert_allclose(line["y"], numbers(line["x"]) ** 2, atol=1e-6)
    [line] = slide(chromium, 1)[f"u at y = 1, {third} = 0.5"]
    np.testing.assert_allclose(line["y"], numbers(line["x"]) + 3.5, atol=1e-6)


def test_an_inverse_problem_shows_its_data(cli, run, show, chromium, tmp_path):
    t = np.linspace(0, 2, 21)
    measured = np.exp(-t) + np.random.default_rng(1).normal(0, 0.01, t.size)
    table = np.c_[t, measured, np.full(t.size, 0.01)]
    np.savetxt(tmp_path / "<b>.csv", table, delimiter=",", header="t,y,sigma(y)", comments="")
    problem = DECAY | {"equations": ["y' = -k*y"], "fit": ["k = 2"], "data": ["<b>.csv"]}
    run(problem, model={"polynomial": {"degree": 8}})
    (tmp_path / "out/report.html").unlink()
    cli("report", tmp_path / "out")
    drawn = show()
    data, fit = drawn["y in <b>.csv"]
    np.testing.assert_allclose(data["y"], measured)
    misfit = (np.interp(t, fit["x"], fit["y"]) - measured) / 0.01
    np.testing.assert_allclose(drawn["(fit − data) / σ"][0]["y"], misfit, atol=1e-3)
    assert re.search(r"fitted k\s+[01]\.\d{4} ± 0\.00\d\d\n", text(chromium))


def test_a_sweep_has_the_papers_figures(cli, run, show, chromium, tmp_path):
    stages = [f"[{{lbfgs: {{steps: 3}}}}, {{{last}: {{steps: 2}}}}]" for last in ["nncg", "gd"]]
    varied = ["--vary", "model.mlp.width=3,6", "--vary", "schedule=" + ",".join(stages)]
    run(DECAY, *varied, command="sweep", name=MARKUP)
    drawn = show()
    folders = [tmp_path / f"out/run-{n}" for n in range(1, 5)]
    losses = [json.loads((folder / "summary.json").read_text())["loss"] for folder in folders]
    scatter = drawn["Relative error against loss"]
    assert {trace["name"]: trace["x"] for trace in scatter} == {
        "L-BFGS + NNCG": losses[::2],
        "L-BFGS + GD": losses[1::2],
    }
    assert drawn["Loss by width"][0]["y"] == losses[::2]
    assert "NNCG against GD" in text(chromium)

    assert "--out" in cli("report", *folders, status=2).stderr
    cli("report", *folders, "--out", tmp_path / "four.html")
    assert show("four.html")["Loss by width"][1]["y"] == losses[1::2]


def test_a_job_that_fails_has_a_report(run, show, chromium):
    schedule = [{"gd": {"learning_rate": 1e30}}]
    run(DECAY, schedule=schedule, status=1)
    show()
    assert "Failed: the loss is not finite" in text(chromium)


def test_a_report_that_cannot_be_written_loses_nothing(cli, run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    assert "no report was written" in run(DECAY).stderr
    assert json.loads((tmp_path / "out/summary.json").read_text())["verdict"] == "converged"
    assert "would be lost" in cli("report", tmp_path / "out", status=2).stderr
    assert (tmp_path / "out/report.html").read_text() == "mine"
    assert "is not a folder that" in cli("report", tmp_path, status=2).stderr
