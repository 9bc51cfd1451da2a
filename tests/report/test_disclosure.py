"""Each test works hidden counts out as a reader would: from `summary.json` alone."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import resus
from resus import columns
from resus.model.facts.ohca import SavedRow
from resus.report.cells import count
from resus.report.disclosure import replacements
from resus.report.who import who
from resus.studies.ohca.assemble import without_small_counts
from resus.studies.triage import case_mix
from resus.tables.settings import Settings

LEAST = 5


def number(cell):
    return cell["count"] if isinstance(cell, dict) else cell


def rest(total, parts):
    """What the hidden parts add up to, or None if the total is hidden too."""
    return None if total is None else total - sum(number(part) or 0 for part in parts)


def is_safe(total):
    return total is None or not 0 < total < LEAST


@pytest.mark.parametrize("scale", [1, 20_000])
@given(st.lists(st.lists(st.integers(0, 12), min_size=3, max_size=3), min_size=2, max_size=4))
def test_no_small_cell_follows_from_a_table_and_its_margins(scale, table):
    sizes = np.array(table).ravel()
    sizes[0] = 20 * scale
    place = np.repeat(np.arange(len(sizes)), sizes)
    frame = pl.DataFrame({"row": np.arange(len(place))})
    inner = np.eye(len(sizes), dtype=bool)
    by_row, by_column = (inner.reshape(-1, 3, len(sizes)).any(axis=axis) for axis in (1, 0))
    sums = np.vstack([inner, by_row, by_column])
    cells = [count(who(frame, chosen[place])) for chosen in sums]

    hidden = replacements(cells, [who(frame)], LEAST)
    shown = np.vstack([sums[[id(cell) not in hidden for cell in cells]], np.ones(len(sizes))])
    rank = np.linalg.matrix_rank(shown)
    small = [chosen for chosen in sums if 0 < sizes @ chosen < LEAST]
    assert all(np.linalg.matrix_rank(np.vstack([shown, chosen])) > rank for chosen in small)
    assert bool(hidden) == bool(small)


def test_only_what_is_needed_is_hidden():
    frame = pl.DataFrame({"row": range(100), "level": [0] * 2 + [1] * 8 + [2] * 30 + [3] * 60})
    cells = [count(who(frame, frame["level"] == level), who(frame)) for level in range(4)]
    hidden = replacements(cells, [who(frame)], LEAST)
    shown = [hidden.get(id(cell), cell).text for cell in cells]
    assert shown == ["hidden", "5% to 15%", "30 (30.0%)", "60 (60.0%)"]


@pytest.fixture(scope="module")
def arrests(runs, tmp_path_factory):
    """Two survivors of unknown sex, and three of unknown rhythm."""
    frame = resus.simulate("ohca", patients=3500, seed=3).drop_nulls(["sex", "shockable"])
    nth = pl.when(pl.col("survived") == 1).then(pl.col("survived").cum_sum()).otherwise(99)
    frame = frame.with_columns(
        sex=pl.when(nth > 2).then("sex"), shockable=pl.when(nth > 3).then("shockable")
    )
    out = tmp_path_factory.mktemp("arrests") / "out"
    return resus.validate(runs("ohca").path, frame, out).summary["tables"]


def test_unknowns_follow_from_neither_the_levels_nor_a_denominator(arrests):
    rows = arrests["patients"]["rows"]
    survivors, labels = rows[0][1], [row[0].strip() for row in rows]
    male, female, unknown = (row[1] for row in rows[labels.index("Sex") + 1 :][:3])
    assert unknown is None and None in (male, female)
    assert rest(survivors, [male, female]) >= LEAST
    shockable = rows[labels.index("Shockable rhythm")][1]
    assert shockable is None or shockable["of"] is None
    # Nor from another table.
    subgroups = {row[0].strip(): row[2] for row in arrests["subgroups"]["rows"]}
    assert is_safe(
        rest(survivors, [shockable or subgroups["Shockable"], subgroups["Not shockable"]])
    )
    assert is_safe(rest(survivors, [male or subgroups["Male"], female or subgroups["Female"]]))


def test_a_cycles_ending_follows_from_neither_its_row_nor_its_column(arrests):
    rows = arrests["by_cycle"]["rows"]
    assert any(cell is None for row in rows for cell in row)
    for row, later in zip(rows, [*(row[1] for row in rows[1:]), 0], strict=True):
        if None not in (row[1], later):
            assert is_safe(rest(row[1] - later, [row[2], row[4]]))
    (rosc,) = (row for row in arrests["patients"]["rows"] if row[0] == "ROSC on scene")
    assert is_safe(rest(number(rosc[1]), [row[3] for row in rows]))


@pytest.fixture(scope="module")
def visits(runs, tmp_path_factory):
    """Three sites, of which one has two critical patients."""
    frame = resus.simulate("triage", patients=1500, seed=5).filter(pl.col("dead_on_arrival") == 0)
    nth, ill = pl.int_range(pl.len()).over("critical_care"), pl.col("critical_care") == 1
    site = pl.when(nth < pl.when(ill).then(2).otherwise(40)).then(2).otherwise(nth % 2)
    out = tmp_path_factory.mktemp("visits") / "out"
    return resus.validate(runs("triage").path, frame.with_columns(site=site), out).summary


def test_a_sites_events_follow_from_no_total_or_rate(visits):
    sites = [row for row in visits["tables"]["subgroups"]["rows"] if row[0].startswith("Site")]
    assert len(sites) == 3 and sites[2][1] == 42
    assert rest(visits["test_events"], [row[2] for row in sites]) >= LEAST
    assert all(row[3:6] == [None] * 3 for row in sites if row[2] is None)


def test_no_rate_gives_a_small_count_away(visits):
    for _, _, events, _, _, missed, _ in visits["tables"]["subgroups"]["rows"]:
        assert missed is None or is_safe(round(events * missed["value"]))
    for name in ("risk_groups", "by_esi", "by_ktas"):
        events = [row[2] for row in visits["tables"][name]["rows"]]
        assert is_safe(rest(visits["test_events"], events))


def test_a_few_unknowns_leave_a_large_share_rounded():
    def shown(unknown):
        level = pl.Series([0] * 3400 + [1] * (600 - unknown) + [2] * unknown)
        frame = pl.DataFrame({"row": range(4000)})
        cells = [count(who(frame, level == each), who(frame)) for each in range(3)]
        hidden = replacements(cells, [who(frame)], LEAST)
        return [hidden.get(id(cell), cell).text for cell in cells]

    assert shown(1) == shown(4) == ["3,400 (85.0%)", "about 15%", "hidden"]


def test_a_rare_bands_patients_do_not_follow_from_the_other_bands(runs, tmp_path):
    """Three patients have a severe injury, and so a higher floor for their MAP."""
    stays = pl.read_csv(runs("tbi").data)
    few = pl.col("patient_id").is_in(stays["patient_id"].unique().sort()[:3].implode())
    stays = stays.with_columns(gcs=pl.when(few).then(3).otherwise(15))
    config = {"limits": {"severe_map_low_mmhg": 95}}
    summary = resus.fit("tbi", stays, tmp_path / "out", config=config).summary
    counts = [row[3] for row in summary["tables"]["advised_bands"]["rows"] if row[0] == "MAP"]
    assert None in counts and is_safe(rest(summary["patients"], counts))


def test_a_triage_model_carries_no_small_count():
    column = [c for c in columns.of("triage") if c.name in ("trauma", "spo2")]
    carried = [
        case_mix.describe(
            pl.DataFrame({"trauma": [True] * few + [False] * (100 - few)}).with_columns(
                spo2=pl.when("trauma").then(80.0)
            ),
            column,
            min_count=5,
        )
        for few in (3, 4)
    ]
    assert carried[0] == carried[1]
    assert (carried[0]["Trauma"].mean, carried[0]["Oxygen saturation, %"].mean) == (0.05, None)


def test_a_protocol_carries_no_small_count():
    table = SimpleNamespace(settings=Settings())

    def carried(*counts):
        rows = [
            SavedRow(words="", conditions=(), leave_at_min=8, patients=size, left_then=left)
            for size, left in counts
        ]
        return [(row.patients, row.left_then) for row in without_small_counts(rows, table)]

    assert carried((90, 3), (50, 5), (20, 0)) == [(90, None), (50, 5), (20, 0)]
    assert carried((90, 9), (4, 0)) == [(None, 9), (None, 0)]
