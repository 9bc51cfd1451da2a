"""A description's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from resus.arrays import Bools
from resus.evaluate.description import Description, Measure, Trend
from resus.evaluate.periods import Periods
from resus.report.blocks import Grid
from resus.report.cells import Cell, Row, count, decimal, percent, points, share
from resus.report.who import who

SIDES = {1: "above", -1: "below", 0: ""}


def share_of(measure: Measure, frame: pl.DataFrame) -> Cell:
    yes, known, _ = (who(frame, chosen) for chosen in measure.of(frame))
    weighted = measure.weighted(frame)
    return percent(weighted).revealing(yes, known - yes) if weighted else share(yes, known)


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
        answers = [trend.measure.of(frame)[:2] for trend in trends]
        rows: list[Row] = []
        for place, label in enumerate(_labels(periods)):
            inside = np.flatnonzero(periods.index == place)
            part = frame.select("row")[inside]
            shares = [count(who(part, y[inside]), who(part, known[inside])) for y, known in answers]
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
    rows: list[Row] = []
    for place, (name, part) in enumerate(by_site(result, yes=yes, known=known).items()):
        patients = who(part, part["known"])
        expected = decimal(compared.expected[place], 1).revealing(int(patients))
        rows.append(
            [
                name,
                count(patients),
                count(who(part, part["yes"]), patients),
                replace(expected, data=round(expected.data, 1)),
                percent(compared.standardised[place]),
                SIDES[compared.signals[place]],
            ]
        )
    headers = ["Site", "Outcome known", result.outcome.label, "Expected", "Standardised", "Outlier"]
    return Grid("sites", headers, rows)


def by_site(result: Description, **values: Bools | pl.Series) -> dict[str, pl.DataFrame]:
    frame = result.frame.select("row", site=result.site, **values)
    parts = frame.partition_by("site", as_dict=True)
    return {name: parts[place,] for place, name in enumerate(result.site_names)}
