"""Runs what the manual shows, and follows its links.

A page's blocks run in order, in an empty folder. A `yaml` block that begins with `# NAME` is saved
under that name. The lines of a `text` block must be in the output of the block before it, numbers
apart; if it begins with `pinnion:`, that block must fail.
"""

import io
import re
import subprocess
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def shape(text):
    return " ".join(re.sub(r"\d[\d.]*(e[-+]?\d+)?", "0", text).split())


def run_shell(code, root, fails):
    lines = []
    for line in code.splitlines():
        # These build the checkout and run these very tests.
        if line.startswith("./dev"):
            assert line.partition("#")[0].strip() in (root / ".ci/run").read_text()
        else:
            lines.append(line)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(lines)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode != 0) == fails, code + done.stdout
    return done.stdout


def run_page(root, page):
    names, output = {}, ""
    blocks = BLOCK.findall((root / page).read_text())
    assert blocks
    for (kind, code), (_, following) in pairwise([*blocks, ("", "")]):
        if kind == "yaml":
            Path(re.match(r"# (\S+)", code)[1]).write_text(code)
        elif kind == "sh":
            output = run_shell(code, root, fails=following.startswith("pinnion:"))
        elif kind == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, page, "exec"), names)
            output = printed.getvalue()
        else:
            assert kind == "text"
            for line in code.splitlines():
                assert shape(line.removesuffix("...")) in shape(output)
    plt.close("all")


@pytest.fixture
def newcomer(root, tmp_path, monkeypatch):
    """An empty folder, where pip installs from the checkout into a folder of its own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "client").symlink_to(root / "client")
    # pip reads 0 here as "no isolation".
    settings = {"TARGET": "site", "NO_DEPS": "1", "NO_INDEX": "1", "NO_BUILD_ISOLATION": "0"}
    for name, value in settings.items():
        monkeypatch.setenv(f"PIP_{name}", value)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
@pytest.mark.filterwarnings("ignore:unconverged. the noise")
def test_a_page_that_needs_no_server_runs(root, newcomer, page):
    run_page(root, page)


@pytest.mark.filterwarnings("ignore:unconverged. the noise")
def test_the_pages_that_use_a_server_run(root, newcomer, serve, monkeypatch):
    process, address = serve()
    monkeypatch.setenv("PINNION_SERVER", address)
    monkeypatch.setenv("XDG_STATE_HOME", str(process.state))
    run_page(root, "docs/grpc.md")
    run_page(root, "docs/python.md")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page(root):
    broken = []
    for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
        prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken
    readme = (root / "README.md").read_text()
    assert not [page.name for page in root.glob("docs/*.md") if f"(docs/{page.name})" not in readme]
