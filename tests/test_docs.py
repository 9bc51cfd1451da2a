"""The manual's examples run, in order, in an empty folder, and its links lead somewhere."""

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
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
RUNNERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}
# A page that goes on in another's folder, and so needs no fit of its own.
SEQUELS = {DOCS / "start/tutorial.md": [DOCS / "how-to/monitoring.md"]}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    """Each relative link's file, and its anchor if it has one."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def first_pages():
    sequels = {page for pages in SEQUELS.values() for page in pages}
    runnable = [page for page in PAGES if any(kind in RUNNERS for kind, _ in blocks(page))]
    return [page for page in runnable if page not in sequels]


@pytest.mark.parametrize("first", first_pages(), ids=name_of)
def test_the_examples_run(first, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for kind, code in (
        block for page in [first, *SEQUELS.get(first, [])] for block in blocks(page)
    ):
        if named := re.match(r"# (\S+\.toml)\n", code):
            (tmp_path / named[1]).write_text(code, "utf-8")
        elif kind in RUNNERS:
            done = subprocess.run(
                [*RUNNERS[kind], code],
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for linked, anchor in links(page):
        assert linked.exists(), linked
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked).lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{linked}#{anchor}"


def test_the_index_links_to_every_page():
    index = DOCS / "README.md"
    assert not set(DOCS.rglob("*.md")) - {index} - {linked for linked, _ in links(index)}


def test_each_page_that_the_source_names_exists():
    folders = [ROOT / name for name in ("src", "tests", "benchmarks", "examples")]
    suffixes = {".py", ".md", ".toml", ".html", ".js"}
    files = [file for folder in folders for file in folder.rglob("*") if file.suffix in suffixes]
    named = {name for f in files for name in re.findall(r"docs/[\w/-]+\.md", f.read_text("utf-8"))}
    assert named
    assert not [name for name in named if not (ROOT / name).exists()]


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
