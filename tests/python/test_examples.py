"""The gallery."""

import yaml


def test_every_example_is_plain_yaml_that_other_tools_can_read(root):
    files = sorted((root / "examples").rglob("*.yaml"))
    assert files
    for file in files:
        assert yaml.safe_load(file.read_text())["problem"]["unknowns"], file
