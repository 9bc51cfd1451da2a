import os
import shutil
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from matplotlib.figure import Figure

import resus
from resus import extras, parallel
from resus.report import figures

DRAW, PRINT_DPI = Figure.draw, figures.PRINT_DPI

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

if sys.platform == "win32":
    # These use POSIX's signals, file modes or shell.
    collect_ignore = [
        "api/test_outputs.py", "api/test_rehearse.py", "api/test_run.py", "service/test_audit.py",
        "service/test_process.py", "test_atomic.py", "test_cli.py", "test_cluster.py",
        "test_docs.py",
    ]  # fmt: skip


def pytest_configure(config):
    """Workers and the commands that they start inherit these."""
    if hasattr(config, "workerinput"):
        return
    compiled = tempfile.TemporaryDirectory()
    config.add_cleanup(compiled.cleanup)
    os.environ.update(
        # Each network is then compiled once, and not in every test.
        JAX_COMPILATION_CACHE_DIR=compiled.name,
        JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
        # A thread that spins while it waits takes the core from another worker.
        OMP_WAIT_POLICY="passive",
        OPENBLAS_THREAD_TIMEOUT="4",
    )


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As inside a command. The tests of other numbers of cores start processes of their own."""
    with parallel.repeatable():
        yield


@contextmanager
def rendering(is_on):
    """Matplotlib's layout and painting are most of the time that it takes to save a small run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "draw", DRAW if is_on else lambda *_: None)
        patch.setattr(figures, "PRINT_DPI", PRINT_DPI if is_on else 10)
        yield


@pytest.fixture(scope="module", autouse=True)
def blank_figures(request):
    """Every test builds its figures. They are painted for `runs`, the demo and tests/report."""
    with rendering(request.path.parent.name == "report" or request.path.stem == "test_demo"):
        yield


@pytest.fixture
def painted_figures():
    with rendering(True):
        yield


@contextmanager
def without_the_paper_extra():
    """Its libraries refuse to be imported, and so do the modules through which a study reaches
    them, which an earlier test may have loaded."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for module in extras.NETWORKS + extras.SURVIVAL_FOREST:
            Path(folder, f"{module}.py").write_text("raise ModuleNotFoundError")
            patch.delitem(sys.modules, module, raising=False)
        patch.syspath_prepend(folder)
        for module in ("ohca.paper.fit", "tbi.paper.fit", "triage.paper"):
            patch.setitem(sys.modules, f"resus.studies.{module}", None)
        yield


@pytest.fixture(scope="module")
def plain_install():
    with without_the_paper_extra():
        yield


def unavailable(reason):
    """A skip on a user's machine, and a failure in CI."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def open_data():
    folder = os.environ.get("RESUS_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("needs the open data: set RESUS_DATA to its folder")
    return Path(folder).resolve()


SMALL = {
    "triage": (6000, "resamples = 200"),
    "ohca": (20_000, "seeds = 2\nsteps = 300\nfqe_steps = 300\ntrees = 10\nrepeats = 2"),
    "tbi": (600, "epochs = 2\nbatch = 128\ntrees = 5"),
}


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """`runs(study, method)` is a small simulated fit, made once: its path, data and summary."""

    @cache
    def fitted(study, method):
        folder = tmp_path_factory.mktemp(f"{study}-{method}")
        patients, training = SMALL[study]
        data, config = folder / "registry.csv", folder / "study.toml"
        resus.simulate(study, data, patients=patients)
        config.write_text(f"[training]\n{training}\n")
        with rendering(True), nullcontext() if method == "paper" else without_the_paper_extra():
            run = resus.fit(study, data, folder / "run", method=method, config=config)
        return SimpleNamespace(path=run.path, data=data, summary=run.summary)

    return lambda study, method="recommended": fitted(study, method)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def compared():
    """Two rules on arrests with field terminations. Its `compare` tries others at little cost."""
    suits_ecpr = {"shockable": True, "age": {"below": 70}, "witness": ["bystander", "ems"]}
    rules = {"ecpr": [{"when": suits_ecpr, "leave_by_min": 13}], "stay": [{"stay_min": 15}]}
    data = resus.simulate("ohca", patients=20_000, scenario="termination")
    with without_the_paper_extra():
        return resus.compare("ohca", data, config={"rules": rules})
