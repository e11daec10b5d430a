"""The package as it is shipped."""

import os
import re
import subprocess
import sys
import zipfile

import pinnion

SCRIPT = """
import pinnion
result = pinnion.solve(
    domain="0 <= t <= 1", unknowns="y", equations="y' = -y", conditions="y(0) = 1"
)
print(pinnion.__file__, f"{result(1):.6f}")
"""


def python(*words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_a_wheel_that_is_built_from_the_sdist_solves_outside_the_checkout(root, tmp_path):
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, root / "client/python")
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {"pinnion/py.typed", "pinnion/v1/job_pb2.pyi"} <= set(archive.namelist())
    (metadata,) = tmp_path.glob("site/*.dist-info/METADATA")
    needs = re.findall(r"Requires-Dist: (\w+)", metadata.read_text())
    assert sorted(needs) == ["grpcio", "matplotlib", "numpy", "protobuf", "tqdm"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    output = python("-c", SCRIPT, cwd=tmp_path, env=environment)
    assert output == f"{tmp_path}/site/pinnion/__init__.py 0.367879\n"


def test_everything_has_one_version(root, cli):
    assert cli("--version").stdout == f"pinnion {pinnion.__version__}\n"
    for name in ("CITATION.cff", "CHANGELOG.md", "deploy/recipe.yaml"):
        assert f" {pinnion.__version__}" in (root / name).read_text(), name
