import json
import shutil
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

import resus
from resus.model import graph, store
from resus.model.score import advise
from resus.tables.load import load
from resus.tables.settings import Settings


@pytest.fixture
def copy(runs, tmp_path):
    return shutil.copytree(runs("triage").path / "model", tmp_path / "model")


def test_a_reloaded_model_is_the_same_model(runs, tmp_path):
    model = store.load(runs("triage").path)
    store.save(model, tmp_path / "again")
    assert store.identity(store.load(tmp_path / "again")) == runs("triage").summary["model_id"]
    assert {file.name for file in (tmp_path / "again").iterdir()} == {
        "model.json",
        "arrays.safetensors",
    }


def test_a_models_identity_does_not_turn_on_which_nodes_were_one_object(runs):
    model, age = store.load(runs("triage").path), graph.number("age")

    def with_part(node):
        return store.identity(replace(model, parts={**model.parts, "square": node}))

    assert with_part(age * age) == with_part(graph.number("age") * graph.number("age"))
    assert with_part(age * 2) != with_part(age * 3)


@pytest.mark.parametrize("name", ["model.json", "arrays.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "changed", "empty"])
def test_a_damaged_model_is_refused(copy, name, damage):
    whole = (copy / name).read_bytes()
    broken = {
        "cut": whole[:-9],
        "changed": whole.replace(b"1", b"2", 30)[:25] + whole[25:-1] + b"7",
    }
    (copy / name).write_bytes(broken.get(damage, b""))
    with pytest.raises(resus.InputError, match="damaged"):
        store.load(copy)


def test_the_use_mark_cannot_be_edited_away(copy):
    document = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(document | {"simulated": False}))
    with pytest.raises(resus.InputError, match="checksum"):
        store.load(copy)


def test_a_newer_format_is_refused(copy):
    (copy / "model.json").write_text(json.dumps({"format_version": store.FORMAT_VERSION + 1}))
    with pytest.raises(resus.InputError, match="Upgrade resus"):
        store.load(copy)


@pytest.mark.parametrize(
    ("verdict", "use", "status"),
    [
        (None, "needs local approval", "ok"),
        ("benefit", "needs local approval", "ok"),
        ("association", "not for patient care", "ok"),
        ("not_shown", "not for patient care", "ok"),
        ("harm", "not for patient care", "usual_care"),
    ],
)
def test_the_verdict_decides_the_use_and_harm_always_abstains(runs, verdict, use, status):
    model = store.load(runs("triage").path)
    policy = replace(model.policies["full"], verdict=verdict)
    model = replace(model, simulated=False, policies={"full": policy})
    table = load(pl.DataFrame({"age": [50, 5]}), model.to_read(), Settings(), scoring=True)
    assert model.use() == use
    assert advise(model, table.frame)["status"].to_list() == [status, "not_scored"]


def test_scoring_imports_no_training_library(runs):
    run = runs("triage", "paper")
    program = (
        "import sys, resus; resus.predict(*sys.argv[1:]);"
        "heavy = ('jax', 'sklearn', 'scipy', 'matplotlib');"
        "print([name for name in heavy if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", program, run.path, run.data], capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr


def test_nesting_of_any_depth_is_damage(tmp_path):
    """Some depths can be read, but not written out again for the checksum."""
    (tmp_path / "arrays.safetensors").touch()
    for depth in range(800, 1100):
        nested = "[" * depth + "]" * depth
        (tmp_path / "model.json").write_text(f'{{"format_version": 1, "steps": {nested}}}')
        with pytest.raises(resus.InputError, match="damaged"):
            store.load(tmp_path)
