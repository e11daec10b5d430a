"""Generates `pinnion.v1` from the .proto files, in a build or when run as a script."""

import tempfile
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).parent
# An sdist carries what it needs from the top of the checkout.
TOP = HERE if (HERE / "proto").is_dir() else HERE.parents[1]
PROTOS = [p for p in (TOP / "proto/pinnion/v1").glob("*.proto") if p.stem != "worker_service"]


def generate(folder: Path) -> Path:
    """Writes the package `pinnion/v1` under `folder`, and returns its path."""
    imports = [f"-I{TOP / 'proto'}", f"-I{resources.files('grpc_tools') / '_proto'}"]
    services = [p for p in PROTOS if p.stem.endswith("_service")]
    for kind, files in (("python", PROTOS), ("pyi", PROTOS), ("grpc_python", services)):
        if protoc.main(["protoc", *imports, f"--{kind}_out={folder}", *map(str, files)]) != 0:
            raise RuntimeError("protoc failed")
    (folder / "pinnion/v1/__init__.py").write_text('"""The messages and stubs of the API."""\n')
    return folder / "pinnion/v1"


def runtime_requirements() -> list[str]:
    """Generated code refuses a runtime that is older than its generator."""
    wanted = metadata.requires("grpcio-tools") or []
    return [line for line in wanted if line.startswith(("grpcio", "protobuf"))]


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            for path in [*PROTOS, TOP / "LICENSE"]:
                build_data["force_include"][str(path)] = path.relative_to(TOP).as_posix()
            return
        build_data["dependencies"] = runtime_requirements()
        build_data["extra_metadata"][str(TOP / "LICENSE")] = "LICENSE"
        if version == "editable":
            generate(HERE)
        else:
            build_data["force_include"][str(generate(Path(self.scratch.name)))] = "pinnion/v1"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


if __name__ == "__main__":
    generate(HERE)
