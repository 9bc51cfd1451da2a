"""A description's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from resus.arrays import Bools
from resus.evaluate.description import Description, Measure, Trend
from resus.evaluate.estimate import proportion
from resus.evaluate.periods import Periods
from resus.report.blocks import Grid
from resus.report.cells import Cell, Number, Row, count, decimal, percent, points, share
from resus.report.who import Who, who

SIDES = {1: "above", -1: "below", 0: ""}
# A coarse share of the known can stand in for a weighted one that is this close to it.
_CLOSE = 0.005


def share_of(measure: Measure, frame: pl.DataFrame) -> Cell:
    yes, known, _ = (who(frame, chosen) for chosen in measure.of(frame))
    if not (weighted := measure.weighted(frame)):
        return share(yes, known)
    value, size = float(weighted.share[0]), float(weighted.effective_size[0])
    return _weighted(proportion(value * size, size), value, yes, known)


def _weighted(shown: Number, value: float, yes: Who, known: Who) -> Cell:
    """The cell of a weighted share, which is NaN where it cannot be told."""
    if np.isnan(value):
        return percent(None)
    is_close = abs(value - int(yes) / int(known)) < _CLOSE
    cell = percent(shown).revealing(yes, known - yes)
    return replace(cell, instead=share(yes, known).instead) if is_close else cell


def measures(name: str, frame: pl.DataFrame, listed: Mapping[str, Sequence[Measure]]) -> Grid:
    """Under each heading, which says whom they are among."""
    rows: list[Row] = []
    for heading, own in listed.items():
        rows.append([heading, "", "", ""])
        for measure in own:
            yes, known, _ = (who(frame, chosen) for chosen in measure.of(frame))
            found: Row = ["", "", "not recorded"]
            if int(known):
                found = [count(yes), count(known), share_of(measure, frame)]
            rows.append([f"  {measure.label}", *found])
    return Grid(name, ["", "Yes", "Known in", "Share"], rows)


def completeness(answers: Mapping[str, tuple[Bools, Bools]]) -> Grid:
    """From who has each item and who lacks it.

    These count the cells of a file, not patients of some kind, so they are never hidden.
    """
    rows: list[Row] = [
        [label, percent(known.sum() / (known | unknown).sum())]
        for label, (known, unknown) in answers.items()
        if known.any()
    ]
    return Grid("completeness", ["Item", "Complete"], rows)


def by_period(result: Description) -> list[tuple[Grid, list[Trend]]]:
    """A table for each length of period, with the trends that are its last columns."""
    if result.volume is None:
        return []
    frame, usual, found = result.frame, result.volume[0], []
    for unit, periods in {p.unit: p for p in (usual, *(t.periods for t in result.trends))}.items():
        trends = [trend for trend in result.trends if trend.periods.unit == unit]
        answers = [
            (trend, *trend.measure.of(frame)[:2], trend.measure.is_weighted(frame))
            for trend in trends
        ]
        rows: list[Row] = []
        for place, label in enumerate(_labels(periods)):
            inside = np.flatnonzero(periods.index == place)
            part, shares = frame.select("row")[inside], []
            for trend, yes, known, is_weighted in answers:
                counts, value = (
                    (who(part, yes[inside]), who(part, known[inside])),
                    trend.chart.values[place],
                )
                shares.append(_weighted(value, value, *counts) if is_weighted else count(*counts))
            rows.append([label, count(who(part)), *shares])
        headers = [unit.capitalize(), "Patients", *(trend.measure.label for trend in trends)]
        found.append((Grid(f"by_{unit}", headers, rows), trends))
    return found


def _labels(periods: Periods) -> list[str]:
    marks = np.where(periods.is_partial, " (part)", "")
    return [label + mark for label, mark in zip(periods.labels, marks, strict=True)]


def events(result: Description) -> Grid:
    frame, yes = result.frame, result.outcome.of(result.frame)[0]
    rows: list[Row] = [
        [
            f"{number}. {event.given.label}",
            str(event.given.date),
            *(count(who(frame, s & yes), who(frame, s)) for s in (event.before, event.after)),
            points(event.step.difference if event.step else None),
        ]
        for number, event in enumerate(result.events, start=1)
    ]
    return Grid("events", ["Event", "Date", "Before", "After", "Adjusted step, points"], rows)


def sites(result: Description) -> Grid:
    compared, (yes, known, _) = result.sites, result.outcome.of(result.frame)
    assert compared is not None
    is_weighted = result.outcome.is_weighted(result.frame)
    rows: list[Row] = []
    for place, (name, part) in enumerate(by_site(result, yes=yes, known=known).items()):
        events, patients = who(part, part["yes"]), who(part, part["known"])
        if (standardised := compared.standardised[place]) is None:
            rows.append([name, count(patients), *[percent(None)] * 3, ""])
            continue
        observed, expected = count(events, patients), decimal(compared.expected[place], 1)
        if is_weighted:
            value, usual = (
                n[place] / compared.patients[place] for n in (compared.observed, compared.expected)
            )
            observed, expected = _weighted(value, value, events, patients), percent(usual)
        expected = replace(expected, data=round(expected.data, 3 if is_weighted else 1))
        rows.append(
            [
                name,
                count(patients),
                observed,
                expected.revealing(int(patients)),
                percent(standardised),
                SIDES[compared.signals[place]],
            ]
        )
    headers = ["Site", "Outcome known", result.outcome.label, "Expected", "Standardised", "Outlier"]
    return Grid("sites", headers, rows)


def by_site(result: Description, **values: Bools | pl.Series) -> dict[str, pl.DataFrame]:
    frame = result.frame.select("row", site=result.site, **values)
    parts = frame.partition_by("site", as_dict=True)
    return {name: parts[place,] for place, name in enumerate(result.site_names)}
