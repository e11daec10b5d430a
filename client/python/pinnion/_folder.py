"""A result's files on disk, as `pinnion run --out` lays them out."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pinnion._errors import BadInput, printable

JOB = "job.yaml"
SUMMARY = "summary.json"
HISTORY = "history.csv"
MODEL = "model.safetensors"
STATE = "state.safetensors"

# Where the job is if the user has a job.yaml of their own in the folder.
_FILLED_JOB = "job.filled.yaml"
_RESULTS = (SUMMARY, HISTORY, MODEL, STATE, "start.safetensors", "spectrum.csv")
_REPORT = "report.html"


def mentions(text: str, name: str) -> bool:
    """Whether `name` stands in `text` as a whole value."""
    inner = r"""[^\s"'\[\]{},=]"""
    return bool(name and re.search(f"(?<!{inner}){re.escape(name)}(?!{inner})", text))


def read(folder: Path) -> dict[str, bytes]:
    if not (folder / SUMMARY).is_file():
        raise BadInput(f"{folder} is not a folder of results: it has no {SUMMARY}")
    files = {name: (folder / name).read_bytes() for name in _RESULTS if (folder / name).is_file()}
    if (job := _job_path(folder)).is_file():
        files[JOB] = job.read_bytes()
        text = files[JOB].decode(errors="replace")
        for path in folder.iterdir():
            if path.name != job.name and mentions(text, path.name) and path.is_file():
                files[path.name] = path.read_bytes()
    return files


def write(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> None:
    for name in files:
        # Names come from a server, and must not lead out of the folder.
        if not re.fullmatch(r"[^./\\\0][^/\\\0]*", name):
            raise BadInput(f"`{printable(name)}` is no file's name")
    places = {name: _job_path(folder) if name == JOB else folder / name for name in files}
    changed = [
        path for name, path in places.items() if path.exists() and path.read_bytes() != files[name]
    ]
    # An earlier result's files would pass for this one's.
    stale = [folder / name for name in (*_RESULTS, _REPORT) if name not in files]
    stale = [path for path in stale if path.exists()] if folder / SUMMARY in changed else []
    if changed and not overwrite:
        raise FileExistsError(f"{changed[0]} would be lost: give another folder, or overwrite=True")
    folder.mkdir(parents=True, exist_ok=True)
    # Nothing moves until all is written, so a full disk leaves the folder as it was.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".incoming-") as incoming:
        for name, data in files.items():
            Path(incoming, name).write_bytes(data)
        for name, path in places.items():
            Path(incoming, name).replace(path)
    for path in stale:
        path.unlink()


def _job_path(folder: Path) -> Path:
    return folder / (_FILLED_JOB if (folder / _FILLED_JOB).exists() else JOB)
