"""A description, as any study tells it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from resus.evaluate import before_after
from resus.evaluate.description import Description, Measure
from resus.evaluate.small_counts import any_small
from resus.report import prose
from resus.report.baseline import baseline
from resus.report.blocks import Findings
from resus.report.cells import Cell, count
from resus.report.description import figures, tables
from resus.report.who import Who, who
from resus.tables.column import Column

_PLACE_AND_TIME = ("date", "site", "crew")


@dataclass(frozen=True)
class Headline:
    """A share that the finding quotes. Tables then hide their own cells before they hide it."""

    known: int
    cell: Cell
    stated: Sequence[Who]

    @property
    def is_shown(self) -> bool:
        return self.cell.data is not None


def headline(result: Description, measure: Measure, within: Measure | None = None) -> Headline:
    """Hidden if it has a small count, or leaves a small remainder of the share it is `within`."""
    frame, min_count = result.frame, result.table.settings.report.min_count
    yes, known, _ = (who(frame, chosen) for chosen in measure.of(frame))
    counts = [yes, known - yes]
    counts += [who(frame, within.of(frame)[0]) - yes] if within else []
    if not int(known):
        return Headline(0, Cell("not recorded", None), ())
    if any_small(*counts, min_count=min_count):
        stated = [known] if int(known) >= min_count else []
        return Headline(int(known) * len(stated), Cell("hidden", None), stated)
    return Headline(int(known), tables.share_of(measure, frame), (yes, known))


def findings(
    result: Description,
    package: str,
    columns: Sequence[Column],
    noun: str,
    *,
    items: Sequence[Measure] = (),
    headlines: Mapping[str, Headline] | None = None,
    stated: Sequence[Who] = (),
    summary: Mapping[str, Any] | None = None,
    **context: Any,
) -> Findings:
    """From the `description.md` of that package.

    `columns` are those to tabulate and to check for gaps, and `items` are checked besides.
    """
    frame, outcome = result.frame, headline(result, result.outcome)
    quoted = {result.outcome.label: outcome, **(headlines or {})}
    checked = [*columns, *(c for c in result.table.columns if c.name in _PLACE_AND_TIME)]
    items = [result.outcome, *items, *map(_recorded, checked)]
    answers = {item.label: item.of(frame)[1:] for item in items}
    shifts = [
        {
            "what": t.measure.label,
            "period": t.periods.labels[t.shift[0]],
            "side": tables.SIDES[t.shift[1]],
        }
        for t in result.trends
        if t.shift
    ]
    signals, sites = _signals(result), _sites(result, outcome)
    told = prose.report(
        package,
        "description.md",
        result=result,
        noun=noun,
        outcome=outcome,
        is_weighted=result.outcome.is_weighted(frame),
        tables=tables,
        figures=figures,
        by_period=tables.by_period(result),
        signals=signals,
        shifts=shifts,
        outliers={
            side: [site["site"] for site in sites if site["side"] == side]
            for side in ("below", "above")
        },
        uncompared=[site["site"] for site in sites if site["standardised"] is None],
        patients=baseline("patients", {"All": frame}, columns, compare=False),
        complete={
            label: known.sum() / max((known | unknown).sum(), 1)
            for label, (known, unknown) in answers.items()
        },
        completeness=tables.completeness(answers),
        before_after=before_after,
        min_count=result.table.settings.report.min_count,
        **context,
    )
    own = {
        "outcome": outcome.cell,
        "signals": signals,
        "shifts": shifts,
        "events": [
            {**event.given.model_dump(mode="json"), "step": event.step and event.step.difference}
            for event in result.events
        ],
        "case_mix": result.case_mix,
        "sites": sites,
    }
    # How complete an item is, over all patients, is told whatever the number of gaps.
    filled = [who(frame, known) for known, unknown in answers.values() if (known | unknown).all()]
    return Findings(
        told,
        {noun.capitalize(): count(frame.height)} | {k: h.cell for k, h in quoted.items()},
        {**(summary or {}), **own},
        guideline=None,
        stated=[who(frame), *stated, *filled, *(n for h in quoted.values() for n in h.stated)],
    )


def _recorded(column: Column) -> Measure:
    return Measure(column.label, pl.when(pl.col(column.name).is_not_null()).then(True))


def _signals(result: Description) -> list[dict[str, str]]:
    charts = [("Patients", *result.volume)] if result.volume else []
    charts += [(trend.measure.label, trend.periods, trend.chart) for trend in result.trends]
    return [
        {"what": what, "period": periods.labels[place], "side": tables.SIDES[chart.signals[place]]}
        for what, periods, chart in charts
        for place in np.flatnonzero(chart.signals)
    ]


def _sites(result: Description, outcome: Headline) -> list[dict[str, Any]]:
    """A lone site has the registry's own figure, and one that cannot be compared has none."""
    compared, own = result.sites, None if result.site_names[1:] else outcome.cell
    return [
        {
            "site": name,
            "standardised": compared.standardised[place] if compared else own,
            "outlier": bool(compared and compared.signals[place]),
            "side": (compared and tables.SIDES[compared.signals[place]]) or None,
        }
        for place, name in enumerate(result.site_names)
    ]
