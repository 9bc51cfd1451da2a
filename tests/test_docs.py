"""Each page's examples run, in order, in an empty folder."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import resus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RUNNERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any(kind in RUNNERS for kind, _ in blocks(p))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for kind, code in blocks(page):
        if named := re.match(r"# (\S+\.toml)\n", code):
            (tmp_path / named[1]).write_text(code)
        elif kind in RUNNERS:
            done = subprocess.run(
                [*RUNNERS[kind], code],
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def with_examples():
    files = sorted((ROOT / "src").rglob("*.py"))
    return [f.relative_to(ROOT / "src") for f in files if ">>> " in f.read_text(encoding="utf-8")]


@pytest.mark.parametrize("file", with_examples(), ids=str)
def test_the_examples_in_docstrings_run(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = import_module(".".join(file.with_suffix("").parts))
    assert not doctest.testmod(module).failed


@pytest.mark.parametrize("name", resus.__all__)
def test_a_public_function_has_its_parameters_and_an_example(name):
    public = getattr(resus, name)
    if inspect.isfunction(public):
        described = " ".join(re.findall(r"^(\S.*?) :", inspect.getdoc(public), re.M))
        assert set(inspect.signature(public).parameters) <= set(re.findall(r"\w+", described))
        assert ">>> " in public.__doc__
