"""What `check` found, and how that prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

ROWS_LISTED = 8


@dataclass(frozen=True, repr=False)
class Check:
    """It prints as the command's output."""

    name: str
    rows: int
    # Cells that cannot be true and are taken as unknown: row, column, value, problem.
    faults: pl.DataFrame
    notes: tuple[str, ...]
    # What would stop a fit.
    problems: tuple[str, ...]
    # The rest is empty where a required column cannot be read.
    flow: Mapping[str, int] = field(default_factory=dict)
    # The first few rows that each reason excludes.
    excluded_rows: Mapping[str, list[int]] = field(default_factory=dict)
    patients: int = 0
    events: int = 0
    # Sentences on the number of events.
    size: tuple[str, ...] = ()
    # The share of included rows in which each column is unknown.
    unknown: Mapping[str, float] = field(default_factory=dict)
    absent: tuple[str, ...] = ()
    # Those of the absent columns that would have excluded patients.
    unapplied: tuple[str, ...] = ()
    # The reasons for exclusion that could not be checked.
    unchecked: tuple[str, ...] = ()
    # Each suspect predictor, with the reason.
    leaks: Mapping[str, str] = field(default_factory=dict)
    # Why the exclusions leave no gain to estimate.
    bias: str | None = None
    # The columns that the file has, and that are unknown for every included patient.
    empty: tuple[str, ...] = ()
    # The times on scene that the file lacks, where `describe` could read it all the same.
    only_described_without: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether a fit would run."""
        return not self.problems

    def __repr__(self) -> str:
        sections = {
            "Notes": self.notes,
            "Impossible values, which a fit takes as unknown": _fault_lines(self.faults),
            "Rows and exclusions": self._flow_lines() if self.flow else [],
            f"Missing values, among {'the included' if self.flow else 'all rows'}": (
                self._missing_lines()
            ),
            "Events": self.size,
            "Predictors that may leak the outcome": [
                f"{name}: {reason}. If it is recorded after the decision, leave it out."
                for name, reason in self.leaks.items()
            ],
            "Faults that stop a fit": self.problems,
        }
        return "\n\n".join([
            f"{self.name}: {self.rows:,} rows.",
            *("\n  ".join([title, *lines]) for title, lines in sections.items() if lines),
            self._conclusion(),
        ])  # fmt: skip

    def _flow_lines(self) -> list[str]:
        lines = [f"{self.rows:>9,}  read"]
        for reason, rows in self.flow.items():
            if rows:
                lines.append(f"{rows:>9,}  {reason}: {_in_rows(self.excluded_rows[reason], rows)}")
        lines.append(f"{self.rows - sum(self.flow.values()):>9,}  included")
        if self.unapplied:
            lines.append(f"Not in the data, and so excluding nobody: {', '.join(self.unapplied)}")
        if self.unchecked:
            lines.append(f"Could not be checked: {'; '.join(self.unchecked)}")
        return lines

    def _missing_lines(self) -> list[str]:
        lines = [f"{share:>9.1%}  {name}" for name, share in self.unknown.items() if share]
        if complete := [name for name, share in self.unknown.items() if not share]:
            lines.append(f"None in: {', '.join(complete)}")
        if absent := [name for name in self.absent if name not in (*self.unapplied, *self.empty)]:
            lines.append(f"Not in the data: {', '.join(absent)}")
        return lines

    def _conclusion(self) -> str:
        if lacking := " and ".join(self.only_described_without):
            return (
                f"It cannot be fitted without {lacking}. `resus describe` can read it as it is, "
                "for an Utstein report."
            )
        if self.problems:
            return "Not ready to fit: mend the faults above, and check again."
        if self.bias:
            return f"A fit would run, but could estimate no gain, since {self.bias}."
        if self.empty:
            return (
                f"A fit would run, but no included row has a value for {', '.join(self.empty)}. "
                "Check the header and its codes, or set ignore = true in study.toml."
            )
        if self.leaks:
            return f"A fit would run, but look first at {', '.join(self.leaks)}."
        return "Ready to fit."


def _fault_lines(faults: pl.DataFrame) -> list[str]:
    example = pl.format("{} ({})", "row", "value").head(ROWS_LISTED)
    grouped = faults.group_by("column", "problem").agg(pl.len(), example=example)
    return [
        f"{column}: {total:,} {problem}, in {_in_rows(examples, total)}"
        for column, problem, total, examples in grouped.sort("column", "problem").iter_rows()
    ]


def _in_rows(first: Sequence[object], total: int) -> str:
    more = " and more" if total > len(first) else ""
    return f"{'rows' if total > 1 else 'row'} {', '.join(map(str, first))}{more}"
