"""The patients, as the paper describes them: its Tables 1 and 2 and its Figure 3."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import polars as pl
from matplotlib.figure import Figure as Canvas

from resus.columns.ohca import COLUMNS
from resus.evaluate.binned import means_by
from resus.report.baseline import baseline
from resus.report.blocks import Figure, Grid, Section
from resus.report.plots import BLUE, ORANGE
from resus.studies.ohca.paper.courses import Courses
from resus.studies.ohca.paper.inputs import HIGH_LEVEL_ED, HIGH_LEVEL_LABEL
from resus.studies.ohca.paper.report.rates import draw_rates
from resus.studies.ohca.paper.train import Frames
from resus.studies.ohca.timeline import RESUSCITATION_MIN, TIMES_MIN
from resus.tables.column import Column

LONG_SCENE_MIN = 15
# An airway column with more distinct values than this is free text, which no table should quote.
MOST_AIRWAYS = 8

_AS_IN_THE_PAPER = {
    "scene_min": Column("scene_min", "On-scene resuscitation", "number", unit="min"),
    "ed_level": Column("ed_level", HIGH_LEVEL_LABEL, "yes_no"),
}


def characteristics(
    name: str, title: str, groups: Mapping[str, pl.DataFrame], *, compare: bool = True
) -> Grid:
    """The rows of the paper's Table 1, for any groups of patients."""
    columns = [
        _AS_IN_THE_PAPER.get(column.name, column)
        for column in COLUMNS
        if column.role not in ("design", "eligibility") and column.name not in ("rosc_min", "cpc")
    ]
    if pl.concat([frame["airway"] for frame in groups.values()]).n_unique() <= MOST_AIRWAYS:
        columns = [replace(c, kind="category") if c.name == "airway" else c for c in columns]
    shown = {
        label: frame.with_columns(
            scene_min=RESUSCITATION_MIN,
            rosc_on_scene=pl.col("rosc_min").is_not_null(),
            ed_level=pl.col("ed_level") <= HIGH_LEVEL_ED,
        )
        for label, frame in groups.items()
    }
    grid = baseline(name, title, shown, columns, compare=compare)
    # Those with no time to ECPR or PCI had neither, so the time is not "unknown".
    timed = tuple(column.label for column in columns if column.name in ("ecpr_min", "pci_min"))
    rows = [
        row
        for above, row in pairwise([[""], *grid.rows])
        if not (str(above[0]).startswith(timed) and str(row[0]).strip() == "unknown")
    ]
    return replace(grid, rows=rows)


def patients_section(frames: Frames, training: Courses, min_count: int) -> Section:
    sets = {name.capitalize(): frame for name, frame in frames._asdict().items()}
    is_long = RESUSCITATION_MIN >= LONG_SCENE_MIN
    by_time = {
        f"Under {LONG_SCENE_MIN} min": frames.training.filter(~is_long),
        f"{LONG_SCENE_MIN} min or more": frames.training.filter(is_long),
    }
    return Section(
        "The paper's method: the patients",
        [
            characteristics(
                "paper_table_1",
                "Patients in the training, validation and test sets (the paper's Table 1)",
                {"All": pl.concat(frames), **sets},
                compare=False,
            ),
            _courses_figure(training, min_count),
            characteristics(
                "paper_table_2",
                "Training patients by their time on scene (the paper's Table 2)",
                by_time,
            ),
        ],
    )


def _courses_figure(training: Courses, min_count: int) -> Figure:
    endings = (
        ("Transported under CPR", training.transported, BLUE, -0.4),
        ("ROSC on scene", training.rosc, ORANGE, 0.4),
    )

    def draw(canvas: Canvas) -> None:
        counts, survival = canvas.subplots(1, 2)
        for label, ended, colour, offset_min in endings:
            by_time = means_by(TIMES_MIN[training.cycle[ended]], training.survived[ended])
            shown = by_time.with_at_least(min_count)
            counts.bar(shown.bins + offset_min, shown.sizes, 0.8, color=colour, label=label)
            draw_rates(survival, shown.bins, shown, min_count, colour)
        counts.set(title="a  Patients", xlabel="Minutes of resuscitation")
        survival.set(title="b  Survival", xlabel="Minutes of resuscitation", ylim=(0, None))
        canvas.legend(loc="outside lower center", ncols=2)

    return Figure(
        "paper_figure_3",
        "When training patients left or had ROSC, and how many survived (the paper's Figure 3)",
        draw,
        "A long scene is the mark of a heart that did not restart, so a fall in survival with time "
        "is no evidence that staying harms. Bars in b are 95% intervals. A point that would "
        f"give away a count under {min_count} is left out.",
        (7.0, 3.1),
    )
