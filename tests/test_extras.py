"""The plain install, which lacks the `paper` extra."""

import subprocess
import sys
import textwrap
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import resus
from resus import extras, studies
from resus.columns import STUDIES
from resus.model import store

PAPER = extras.NETWORKS + extras.SURVIVAL_FOREST
RELEASED = Path(__file__).parent / "released/format-1"


@pytest.fixture
def plain_install(monkeypatch, tmp_path):
    """Modules that refuse to be imported, here and in a Python that starts in `tmp_path`."""
    monkeypatch.syspath_prepend(tmp_path)
    for module in PAPER:
        (tmp_path / f"{module}.py").write_text("raise ModuleNotFoundError", encoding="utf-8")
        monkeypatch.delitem(sys.modules, module, raising=False)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("call", [resus.fit, resus.check])
def test_the_papers_method_names_a_safe_command_before_it_reads_data(plain_install, study, call):
    for asked in ({"method": "paper"}, {"config": {"method": "paper"}}):
        with pytest.raises(resus.InputError, match="needs the `paper` extra") as refused:
            call(study, "no such file.csv", **asked)
        command = str(refused.value).splitlines()[-1]
        assert sys.executable in command
        assert '-m pip install "jax' in command
        assert ("scikit-survival>=" in command) == (study == "ohca")
        assert "resus[" not in str(refused.value)


def test_the_classifier_names_it_too(plain_install):
    with pytest.raises(resus.InputError, match="needs the `paper` extra"):
        resus.TriageClassifier(method="paper").fit(resus.simulate("triage", patients=100))


def test_a_validation_that_trains_networks_names_it_too(plain_install):
    model = replace(store.load(RELEASED / "tbi"), method="paper")
    with pytest.raises(resus.InputError, match="Validating a tbi paper's model needs"):
        resus.validate(model, "no such file.csv")


@pytest.mark.parametrize("module", ["learn.qlearning", "learn.behaviour", "evaluate.crossfit"])
def test_the_public_learners_name_it_too(plain_install, monkeypatch, module):
    for loaded in ("learn.qlearning", "learn.behaviour", "evaluate.crossfit"):
        monkeypatch.delitem(sys.modules, f"resus.{loaded}", raising=False)
    with pytest.raises(ImportError, match="needs the `paper` extra"):
        import_module(f"resus.{module}")


def test_the_demo_does_the_rest_and_says_what_it_left_out(
    plain_install, tmp_path, monkeypatch, caplog
):
    study = studies.named("tbi")
    shorter = replace(study, demo=replace(study.demo, patients=300))
    monkeypatch.setattr("resus.studies.tbi.study.STUDY", shorter)
    monkeypatch.setattr("resus.api.demo.STUDIES", ["tbi"])
    page = resus.demo(tmp_path / "demo").read_text(encoding="utf-8")
    assert 'href="tbi/recommended/report.html"' in page
    assert "tbi/paper" not in page
    assert "It was left out" in page
    assert "The demo left out the paper's method of tbi" in caplog.text


def test_nothing_else_imports_the_extra(plain_install, tmp_path):
    program = """
        import resus, resus.cli.main, resus.service.app

        for name in resus.__all__:
            getattr(resus, name)
        for study, patients in dict(triage=2200, ohca=1500, tbi=200).items():
            data = resus.simulate(study, patients=patients)
            resus.fit(study, data).predict(data)
            resus.describe(study, data)
        rules = dict(rules=dict(stay=[dict(stay_min=15)]))
        resus.compare("ohca", resus.simulate("ohca", patients=1500), config=rules)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True, cwd=tmp_path)
