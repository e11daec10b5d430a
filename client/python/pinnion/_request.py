"""Turns a job file and keywords into a request. The server does all the parsing."""

import difflib
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pinnion import _tables
from pinnion._calls import Caller
from pinnion._endpoint import StrPath
from pinnion._errors import BadInput, printable
from pinnion._folder import JOB, MODEL, mentions
from pinnion._options import Options
from pinnion.v1 import job_service_pb2 as api
from pinnion.v1.spec_pb2 import JobSpec, ProblemSpec, Stop

_PROBLEM_KEYS = list(ProblemSpec.DESCRIPTOR.fields_by_name)
_JOB_KEYS = [key for key in JobSpec.DESCRIPTOR.fields_by_name if key != "problem"]
_KEYWORDS = [*_PROBLEM_KEYS, *_JOB_KEYS, "set", "start", "label", "priority", "request_id"]
_RANGES = ("domain", "parameters")

# Only so that the wrong file is not read to its end. The server has the limit that users meet.
_MAX_JOB_BYTES = 4 << 20


class Request:
    """A job as the user gave it, with the tables that go with it."""

    def __init__(self, job: StrPath | None, options: Options) -> None:
        given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
        for key in given.keys() - _KEYWORDS:
            raise TypeError(_unknown(key))
        self._given = given
        self._start = options.get("start")
        self._folder = Path()
        self._tables: dict[str, bytes] = {}
        self._earlier: Mapping[str, bytes] = {}
        self._typed: list[str] = []  # The keywords' lines that may name files.
        self._source = api.JobSource()
        if job is not None:
            if not isinstance(job, str | os.PathLike):
                raise TypeError(
                    f"`job` is a job file's path, not a {type(job).__name__}; give a problem "
                    "by keywords: domain=..., unknowns=..., equations=..., or **a_dict"
                )
            self._folder = Path(job).expanduser().parent
            self._source = api.JobSource(text=_read_job(job), file_name=printable(os.fspath(job)))
        elif self._start is not None and "domain" not in given:
            self._earlier = self._start.files
            self._source = api.JobSource(text=self._start.job, file_name=JOB)

        problem = {key: self._entry(key, given[key]) for key in _PROBLEM_KEYS if key in given}
        rest = {key: given[key] for key in _JOB_KEYS if key in given}
        if self._source.HasField("text"):
            changes = {f"problem.{key}": value for key, value in problem.items()} | rest
            if isinstance(given.get("define"), Mapping):
                del changes["problem.define"]
                changes |= {f"define.{name}": value for name, value in given["define"].items()}
            self._source.sets.extend(assignments(changes))
        else:
            self._source.text = _json({"problem": problem, **rest}, indent=1)
        self._source.sets.extend(assignments(given.get("set", {})))

    def check(self, caller: Caller, sets: Iterable[str] = ()) -> api.CheckJobResponse:
        source, files = self._with_inputs(caller, sets)
        request = api.CheckJobRequest(source=source)
        with self._placing_mistakes():
            checked: api.CheckJobResponse = caller.call("CheckJob", request, files)
        return checked

    def submit(self, caller: Caller, sets: Iterable[str] = ()) -> api.SubmitJobResponse:
        source, files = self._with_inputs(caller, sets)
        request = api.SubmitJobRequest(
            source=source,
            label=self._given.get("label"),
            priority=self._given.get("priority"),
            # With it, a try after a lost answer finds the job of the first.
            request_id=self._given.get("request_id") or secrets.token_hex(12),
        )
        if self._start is not None:
            request.from_file = MODEL
            files[MODEL] = self._start.file(MODEL)
        with self._placing_mistakes():
            queued: api.SubmitJobResponse = caller.call("SubmitJob", request, files)
        return queued

    @contextmanager
    def _placing_mistakes(self) -> Iterator[None]:
        """Names the keyword, where the server names a line of text that the user never saw."""
        try:
            yield
        except BadInput as error:
            place = re.match(r"job:(\d+):\d+:", str(error))
            if place and not self._source.file_name:
                keyword = _keyword_at(self._source.text, int(place[1]))
                error.args = (f"{keyword}:{str(error)[place.end() :]}",)
            raise

    def _with_inputs(
        self, caller: Caller, sets: Iterable[str]
    ) -> tuple[api.JobSource, dict[str, bytes]]:
        source = api.JobSource()
        source.CopyFrom(self._source)
        source.sets.extend(sets)
        with self._placing_mistakes():
            needed = caller.call("ListInputs", api.ListInputsRequest(source=source)).inputs
        return source, {file.name: self._input(file.name, source) for file in needed}

    def _input(self, name: str, source: api.JobSource) -> bytes:
        """Reads only a file that the user's own text names, whatever a server asks."""
        if name in self._tables:
            return self._tables[name]
        if any(mentions(line, name) for line in self._typed):
            return _read(Path(name))
        in_sets = any(mentions(line, name) for line in source.sets)
        if name in self._earlier and not in_sets:
            return self._earlier[name]
        # A result's job may be a server's text, and not the user's.
        if in_sets or (not self._earlier and mentions(source.text, name)):
            return _read(self._folder / name)
        raise BadInput(
            f"the server asks for the file {printable(name)}, but the job does not spell that "
            "name out"
        )

    def _entry(self, key: str, value: Any) -> Any:
        if key == "time":
            return value
        if key in ("data", "reference"):
            return [line for table in _listed(value) for line in self._table_lines(key, table)]
        if isinstance(value, Mapping):
            return [_line(key, name, entry) for name, entry in value.items()]
        if key == "unknowns" and isinstance(value, str):
            value = re.sub(r",(?![^(]*\))", "\n", value)  # But not the comma of a(x, y).
        if key in _RANGES and isinstance(value, list | tuple) and value and not _all_text(value):
            raise _misshapen(key)
        return _split(value) if isinstance(value, str) else value

    def _table_lines(self, key: str, table: Any) -> list[str]:
        if isinstance(table, _tables.Data):
            weight = _text(table.weight)
            return [f"{line} weight {weight}" for line in self._table_lines(key, table.table)]
        if isinstance(table, str):
            self._typed += _split(table)
            return _split(table)
        if key == "reference" and isinstance(table, Mapping) and _all_text(table.values()):
            return [f"{name} = {formula}" for name, formula in table.items()]
        is_file = isinstance(table, os.PathLike)
        # Errors name the table, and a line of a job must take that name for a file's.
        stem = re.sub(r"\W", "_", Path(table).stem) if is_file else key
        name, count = f"{stem}.csv", 1
        while self._is_taken(name):
            count += 1
            name = f"{stem}-{count}.csv"
        self._tables[name] = _read(Path(table)) if is_file else _tables.to_csv(table)
        return [name]

    def _is_taken(self, name: str) -> bool:
        """Whether the job may mean a file by this name."""
        texts = [self._source.text, *assignments(self._given.get("set", {}))]
        for key in ("data", "reference"):
            texts += [line for line in _listed(self._given.get(key)) if isinstance(line, str)]
        return name in self._tables or any(mentions(text, name) for text in texts)


def assignments(changes: Mapping[str, Any]) -> list[str]:
    """The words of `--set`."""
    return [f"{key}={_text(value)}" for key, value in changes.items()]


def _unknown(keyword: str) -> str:
    if keyword in Stop.DESCRIPTOR.fields_by_name:
        return f'unknown keyword `{keyword}`; write stop={{"{keyword}": ...}}'
    near = difflib.get_close_matches(keyword, _KEYWORDS, 1)
    return f"unknown keyword `{keyword}`" + (f"; did you mean `{near[0]}`?" if near else "")


def _line(key: str, name: str, entry: Any) -> str:
    if key in ("define", "fit"):
        return f"{name} = {_text(entry)}"
    if key in _RANGES and not isinstance(entry, str) and np.shape(entry) == (2,):
        return f"{_text(entry[0])} <= {name} <= {_text(entry[1])}"
    raise _misshapen(key)


def _misshapen(key: str) -> BadInput:
    ranges = ', or a dict such as {"x": (0, 1)}' if key in _RANGES else ""
    constants = ". It is for ranges: a constant goes in `define`" if key == "parameters" else ""
    return BadInput(f"`{key}` takes a string or a list of strings{ranges}{constants}")


def _keyword_at(text: str, line: int) -> str:
    """The keyword that a line of a job's JSON came from, by the depth of its indentation."""
    keyword, in_problem = "job", False
    for row in text.split("\n")[:line]:
        if key := re.match(r' "(\w+)":', row):
            keyword, in_problem = key[1], key[1] == "problem"
        elif in_problem and (key := re.match(r'  "(\w+)":', row)):
            keyword = key[1]
    return keyword


def _all_text(values: Iterable[Any]) -> bool:
    return {isinstance(value, str) for value in values} == {True}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _split(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _text(value: Any) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else _json(value)


def _json(value: Any, indent: int | None = None) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, np.generic | np.ndarray):
            return item.tolist()
        if isinstance(item, Mapping):
            return dict(item)
        raise TypeError(f"a job holds strings, numbers, lists and dicts, not {item!r}")

    return json.dumps(value, ensure_ascii=False, indent=indent, default=plain)


def _read(path: Path, most: int = -1) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _read_job(path: StrPath) -> str:
    if isinstance(path, str) and "=" in path and not os.path.exists(os.path.expanduser(path)):
        raise BadInput(f"there is no job file `{path}`; give an equation as equations=...")
    data = _read(Path(path), _MAX_JOB_BYTES + 1)
    if len(data) > _MAX_JOB_BYTES:
        raise BadInput(f"{path} is too large to be a job file")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8") from None
