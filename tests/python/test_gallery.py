"""`pinnion examples`, and the JSON Schema against the loader."""

import json
import subprocess

import jsonschema
import pytest
import yaml

pytestmark = pytest.mark.usefixtures("one_server")

PROBLEM = """
problem:
  domain: 0 <= x <= 1
  unknowns: [u]
  define: {a: 1, b: 2*a}
  equations: u' = b
  conditions:
    - u(0) = 0
"""
# The rest of a job, and whether it is one.
TAILS = {
    "name: 12\nseed: 3\nmodel: mlp\nschedule: [adam, {lbfgs: }, {gd: {steps: 1e3}}]\nstop:": True,
    "schedule: {adam: {learningRate: 1e-3}}\nprecision: Float32\nscaling: SCALING_NONE": True,
    "model: {race: {networks: {width: 4}}}\npoints: {adaptive: no}\ndevice: null": True,
    "model: {mlp: {widht: 4}}": False,
    "model: {mlp: {width: 0}}": False,
    "model: {mlp: {width: 2.5}}": False,
    "model: {mlp: {}, polynomial: {degree: 1}}": False,
    "schedule: [adamw]": False,
    "schedule: [{}]": False,
    "schedule: [{adam: {beta1: 1}}]": False,
    "stop: {seconds: soon}": False,
    "precision: float16": False,
    "seed: -1": False,
}


@pytest.fixture(scope="module")
def schema(cli):
    text = json.loads(cli("schema").stdout)
    jsonschema.Draft7Validator.check_schema(text)
    return jsonschema.Draft7Validator(text)


def test_every_example_is_listed_written_whole_and_valid(cli, root, schema, tmp_path):
    listed = [json.loads(line) for line in cli("examples", "--json").stdout.splitlines()]
    gallery = root / "examples"
    assert {gallery / f"{e['name']}.yaml" for e in listed} == set(gallery.rglob("*.yaml"))
    for example in listed:
        assert example["shows"], example
        source, out = gallery / f"{example['name']}.yaml", tmp_path / example["name"]
        cli("examples", example["name"], "--out", out)
        text = (out / source.name).read_text()
        assert text.startswith(source.read_text())
        job = yaml.safe_load(text)
        schema.validate(job)
        for line in job["problem"].get("data", []):
            name = line.split()[0]
            assert (out / name).read_bytes() == (source.parent / name).read_bytes()


def test_an_example_runs_and_replaces_nothing(cli, schema, tmp_path):
    for _ in range(2):
        advice = cli("examples", "regression/cubic", cwd=tmp_path).stdout
    cli(*advice.split("Solve it: pinnion ")[1].split(), cwd=tmp_path)
    schema.validate(yaml.safe_load((tmp_path / "cubic/job.yaml").read_text()))
    (tmp_path / "cubic.yaml").write_text("mine")
    assert "would be lost" in cli("examples", "regression/cubic", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "cubic.yaml").read_text() == "mine"
    assert "lists them" in cli("examples", "../dev", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("tail", TAILS)
def test_the_schema_and_the_loader_agree(tail, schema):
    job = PROBLEM + tail
    loader = subprocess.run(["pinnion", "check", "-"], input=job, text=True, capture_output=True)
    assert loader.returncode == (0 if TAILS[tail] else 2), loader.stderr
    assert schema.is_valid(yaml.safe_load(job)) == TAILS[tail]
