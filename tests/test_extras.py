"""The plain install, which lacks the `paper` extra.

The shared recommended runs, and the tests of describe, pool and rehearse, also go without it.
"""

import sys
import tomllib
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import resus
from resus import studies
from resus.columns import STUDIES
from resus.model import store

pytestmark = pytest.mark.usefixtures("plain_install")
TESTS = Path(__file__).parent


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("call", [resus.fit, resus.check])
def test_the_papers_method_names_a_safe_command_before_it_reads_data(study, call):
    for asked in ({"method": "paper"}, {"config": {"method": "paper"}}):
        with pytest.raises(resus.InputError, match="needs the `paper` extra") as refused:
            call(study, "no such file.csv", **asked)
        command = str(refused.value).splitlines()[-1]
        assert sys.executable in command
        assert '-m pip install "jax' in command
        assert ("scikit-survival>=" in command) == (study == "ohca")
        assert "resus[" not in str(refused.value)


def test_an_intel_mac_is_told_that_no_command_helps(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(resus.InputError, match="no build for Intel Macs"):
        resus.fit("triage", "no such file.csv", method="paper")


def test_the_classifier_names_it_too():
    with pytest.raises(resus.InputError, match="needs the `paper` extra"):
        resus.TriageClassifier(method="paper").fit(resus.simulate("triage", patients=100))


def test_a_validation_that_trains_networks_names_it_too():
    model = replace(store.load(TESTS / "released/format-1/tbi"), method="paper")
    with pytest.raises(resus.InputError, match="Validating a tbi paper's model needs"):
        resus.validate(model, "no such file.csv")


@pytest.mark.parametrize("module", ["learn.qlearning", "learn.behaviour", "evaluate.crossfit"])
def test_the_public_learners_name_it_too(monkeypatch, module):
    for loaded in ("learn.qlearning", "learn.behaviour", "evaluate.crossfit"):
        monkeypatch.delitem(sys.modules, f"resus.{loaded}", raising=False)
    with pytest.raises(ImportError, match="needs the `paper` extra"):
        import_module(f"resus.{module}")


def test_the_demo_does_the_rest_and_says_what_it_left_out(tmp_path, monkeypatch, caplog):
    study = studies.named("tbi")
    shorter = replace(study, demo=replace(study.demo, patients=300))
    monkeypatch.setattr("resus.studies.tbi.study.STUDY", shorter)
    monkeypatch.setattr("resus.api.demo.STUDIES", ["tbi"])
    page = resus.demo(tmp_path / "demo").read_text(encoding="utf-8")
    assert 'href="tbi/recommended/report.html"' in page
    assert "tbi/paper" not in page
    assert "It was left out" in page
    assert "The demo left out the paper's method of tbi" in caplog.text


@pytest.mark.parametrize("study", ["triage", "ohca"])
def test_a_saved_papers_model_needs_no_extra(tmp_path, study):
    model = replace(store.load(TESTS / "released/format-1" / study), method="paper")
    later = resus.simulate(study, patients=1500, seed=1)
    assert resus.predict(model, later).height == 1500
    assert resus.validate(model, later).summary["method"] == "paper"
    resus.export(model, tmp_path / "pages")


def needed_by(lines, extras=()):
    """The packages that those requirements bring in on this machine, at any depth."""
    for wanted in map(Requirement, lines):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield wanted.name
            yield from needed_by(metadata.requires(wanted.name) or (), wanted.extras)


def under_the_gpl(lines):
    def licence(name):
        about = metadata.metadata(name)
        classifiers = [c for c in about.get_all("Classifier", ()) if c.startswith("License")]
        # After its first line, the older field may list the licences of bundled code.
        own = about.get("License-Expression") or about.get("License", "").partition("\n")[0]
        return " ".join([own, *classifiers])

    return {name for name in set(needed_by(lines)) if "GPL" in licence(name)}


def test_only_the_paper_extra_brings_in_the_gpl():
    project = tomllib.loads((TESTS.parent / "pyproject.toml").read_text("utf-8"))["project"]
    assert not under_the_gpl(project["dependencies"])
    assert under_the_gpl(project["optional-dependencies"]["paper"]) == {"ecos", "scikit-survival"}
