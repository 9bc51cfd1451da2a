"""What each paper's page names is there."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src/resus"
# The ablations have a test of their own, and `case_mix` is a validation's.
NOT_IN_A_PLAIN_FIT = re.compile(r"paper_ablation|case_mix")


def page(study):
    return (ROOT / f"docs/methods/{study}-paper.md").read_text()


@pytest.mark.parametrize("study", ["ohca", "tbi", "triage"])
def test_each_named_file_exists(study):
    folder = ROOT / re.search(r"A bare file name is in `(.*?)`", page(study))[1]
    names = re.findall(r"`([\w/]+\.py)`", page(study))
    assert names
    assert not [name for name in names if not ((SOURCE if "/" in name else folder) / name).exists()]


@pytest.mark.parametrize("study", ["ohca", "tbi", "triage"])
def test_each_named_table_and_figure_is_written(study, runs):
    section = re.search(r"## Tables and figures(.*?)\n## ", page(study), re.S)[1]
    named = {name for name in re.findall(r"`(\w+)`", section) if not NOT_IN_A_PLAIN_FIT.match(name)}
    run = runs(study, "paper").path
    written = {file.stem for folder in ("tables", "figures") for file in (run / folder).iterdir()}
    assert named and named <= written
