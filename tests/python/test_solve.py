"""Stating problems, on the package's private server."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from jobs import BAR, ENDLESS, TINY, await_training

import pinnion
from pinnion._request import Request
from pinnion.v1 import job_service_pb2, spec_pb2

X = np.linspace(0, 1, 50)
FIT = {**BAR, "define": None, "fit": {"f": 0.5}}
POINTS = np.array([0.1, 0.3, 0.6, 0.8])
VALUES = 3 * POINTS * (1 - POINTS) / 2

FILE = """\
problem:
  domain: [0 <= x <= 1]
  unknowns: [u]
  define: [f = 1, g = 1]
  equations: [u'' = -f*g]
  conditions: [u = 0 on boundary]
model: {polynomial: {degree: 3}}
"""


def test_the_default_recipe_solves_a_problem_given_by_keywords():
    result = pinnion.solve(
        domain=["0 <= x <= 1"],
        unknowns=["u"],
        equations=["u'' = -1"],
        conditions=["u = 0 on boundary"],
    )
    assert result.verdict == "converged"
    np.testing.assert_allclose(result(x=X), X * (1 - X) / 2, atol=1e-6)
    np.testing.assert_allclose(result.eval("u_x", x=X), 0.5 - X, atol=1e-4)


def test_every_key_of_a_job_file_is_a_typed_keyword():
    keys = {*spec_pb2.JobSpec.DESCRIPTOR.fields_by_name} - {"problem"}
    keys |= {*spec_pb2.ProblemSpec.DESCRIPTOR.fields_by_name}
    assert keys <= pinnion.Options.__annotations__.keys()


def test_dicts_blocks_of_text_and_numpy_scalars_read_as_their_lines_do():
    plan = pinnion.check(
        domain={"x": (np.float32(-0.5), "2*L")},
        unknowns=("u",),
        define={"L": np.int64(2), "k": 1e-5},
        equations="-k*u'' = 1",
        conditions="""
            u(-0.5) = 0

            u(2*L) = 0
        """,
        seed=np.int64(7),
    )
    assert [(v.lower, v.upper) for v in plan.variables] == [(-0.5, 4)]
    assert [term.text for term in plan.terms] == ["-k*u'' = 1", "u(-0.5) = 0", "u(2*L) = 0"]
    assert plan.spec.seed == 7
    assert "u(2*L) = 0" in repr(plan)


def test_commas_separate_unknowns_and_a_dict_gives_references():
    plan = pinnion.check(
        domain={"x": (0, 1), "y": (0, 1)},
        unknowns="u, a(x, y), v",
        equations=["u = x", "a = y", "v = u"],
        reference={"u": "x", "a": "y"},
    )
    assert plan.spec.problem.unknowns == ["u", "a(x, y)", "v"]
    assert plan.spec.problem.reference == ["u = x", "a = y"]


def test_keywords_change_a_job_file(tmp_path):
    job = tmp_path / "job.yaml"
    job.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    result = pinnion.solve(job, define={"f": 2}, set={"g": 3}, conditions=["u = 1 on boundary"])
    assert result(0.5) == pytest.approx(1 + 6 / 8)


def test_a_mistake_gets_the_command_lines_message(tmp_path, cli):
    job = tmp_path / "job.yaml"
    job.write_text(FILE.replace("-f*g", "-f*gg"))
    with pytest.raises(pinnion.BadInput) as raised:
        pinnion.solve(job)
    assert cli("check", job, status=2).stderr == f"pinnion: {raised.value}\n"


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"equations": "u'' = 2x"}, pinnion.BadInput, r"2\*x"),
        ({"model": {"mlp": {"widht": 3}}}, pinnion.BadInput, "did you mean `width`"),
        ({"equation": "u = 1"}, TypeError, "did you mean `equations`"),
        ({"tolerance": 1e-3}, TypeError, "write stop="),
        ({"domain": {"x": 1}}, pinnion.BadInput, "a dict such as"),
        ({"domain": (0, 1)}, pinnion.BadInput, "a dict such as"),
        ({"parameters": {"k": 1}}, pinnion.BadInput, "a constant goes in `define`"),
        ({"conditions": "u(0) = gg"}, pinnion.BadInput, "^conditions: unknown name `gg`"),
        ({"stop": {"second": 1}}, pinnion.BadInput, "^stop: "),
        ({"job": "u'' = -1"}, pinnion.BadInput, "as equations="),
        ({"job": BAR}, TypeError, "by keywords"),
        ({"data": np.ones((3, 2))}, pinnion.BadInput, "named columns"),
        ({"data": {"x": POINTS, "u": VALUES[:, None]}}, pinnion.BadInput, "one shape"),
        ({"data": {"x": POINTS, "u": VALUES * 1j}}, pinnion.BadInput, "`u` are not real"),
        ({"data": {"x": np.array([1], "datetime64[s]")}}, pinnion.BadInput, "`x` are not real"),
        ({"data": "absent.csv"}, pinnion.BadInput, "cannot read absent.csv"),
    ],
)
def test_bad_input_names_its_cause(changes, error, words):
    with pytest.raises(error, match=words):
        pinnion.solve(**BAR | changes)


@pytest.mark.parametrize(
    "table",
    [
        {"x": POINTS, "u": VALUES},
        {"x": POINTS.reshape(2, 2), "u": VALUES.reshape(2, 2), "sigma(u)": 1},
        {"x": [*POINTS, 0.9], "u": np.ma.array([*VALUES, 99], mask=[0, 0, 0, 0, 1])},
        pd.DataFrame({"x": [*POINTS, 0.9], "u": pd.array([*VALUES, None], "Float64")}),
        pd.DataFrame({"x": POINTS, "u": VALUES}).set_index("x"),
        np.rec.fromarrays([POINTS, VALUES], names="x,u"),
        [{"x": POINTS, "u": VALUES}, pinnion.Data({"x": POINTS, "u_x": 1.5 - 3 * POINTS}, 0.1)],
    ],
)
@pytest.mark.filterwarnings("ignore:unconverged")
def test_a_constant_is_fitted_to_any_kind_of_table(table):
    assert pinnion.solve(**FIT, data=table).fitted == {"f": pytest.approx(3)}


def test_a_table_in_memory_does_not_hide_a_file_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("x,u_x\n0,1.5\n")
    (tmp_path / "my readings.txt").write_text("x,u_xx\n0,-3\n")
    data = [{"x": POINTS, "u": VALUES}, "data.csv", tmp_path / "my readings.txt"]
    terms = [term.text for term in pinnion.check(**FIT, data=data).terms]
    assert sum("u_xx" in term for term in terms) == 1
    assert sum("u_x" in term for term in terms) == 2


def test_no_file_is_sent_that_the_user_did_not_name(tmp_path):
    job = tmp_path / "job.yaml"
    job.write_text("problem: {data: [no-secret.csv]}")
    (tmp_path / "secret.csv").write_text("x")

    class Greedy:
        def call(self, *_):
            return job_service_pb2.ListInputsResponse(inputs=[{"name": "secret.csv"}])

    with pytest.raises(pinnion.BadInput, match="does not spell that name out"):
        Request(job, {}).check(Greedy())


def test_a_doubtful_answer_warns_at_the_callers_line():
    with pytest.warns(pinnion.PinnionWarning) as seen:
        result = pinnion.solve(**BAR | {"conditions": "u(0) = 0"})
    assert result.verdict == "suspect"
    assert any(str(warning.message).startswith("suspect: ") for warning in seen)
    assert {warning.filename for warning in seen} == {__file__}


def test_a_failed_job_raises_with_what_it_left():
    with pytest.raises(pinnion.JobFailed, match="failed") as raised:
        pinnion.solve(**TINY, schedule=[{"gd": {"learning_rate": 1e30}}])
    assert raised.value.result.state == "failed"


@pytest.mark.filterwarnings("ignore:unconverged")
def test_a_job_goes_on_from_a_result_with_its_data():
    first = pinnion.solve(**FIT, data={"x": POINTS, "u": VALUES})
    second = pinnion.solve(start=first, equations="u'' = -2*f")
    assert second.fitted["f"] == pytest.approx(1.5)


def test_a_cancelled_job_keeps_its_model():
    job = pinnion.submit(**ENDLESS)
    await_training(job)
    assert job.state == "running"
    job.cancel()
    with pytest.warns(pinnion.PinnionWarning, match="cancelled"):
        assert np.isfinite(job.result()(0.5))
    job.delete()
    with pytest.raises(pinnion.NotFound):
        job.record()


def test_a_sweep_runs_every_combination(tmp_path):
    runs = pinnion.sweep(**BAR, vary={"f": np.array([1, 2]), "model.polynomial.degree": [2, 4]})
    assert [run(0.5) for run in runs] == pytest.approx([1 / 8, 1 / 8, 2 / 8, 2 / 8])
    table = pd.DataFrame(runs.table)
    assert table["model.polynomial.degree"].tolist() == [2, 4, 2, 4]
    assert len(repr(runs).splitlines()) == 5
    runs.report(tmp_path / "runs.html")
    assert "run-4" in (tmp_path / "runs.html").read_text()
    with pytest.raises(pinnion.BadInput, match="with f=1 seed=-1:"):
        pinnion.sweep(**BAR, vary={"f": [1], "seed": [0, -1]})


def test_progress_is_shown_on_a_terminal_and_not_in_a_pipe(monkeypatch):
    for terminal in (True, False):
        stream = io.StringIO()
        stream.isatty = lambda answer=terminal: answer
        monkeypatch.setattr(sys, "stderr", stream)
        pinnion.solve(**BAR)
        shown = stream.getvalue()
        assert ("100%" in shown and "converged" in shown) if terminal else not shown
