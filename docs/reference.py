"""Writes reference/columns.md from the declarations. Run it as `python -m docs.reference`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from resus import columns, studies
from resus.studies import prespecified
from resus.tables import settings, units
from resus.tables.column import Column

PATH = Path(__file__).parent / "reference" / "columns.md"
_OPENING = """\
# Columns and settings

`python -m docs.reference` writes this page from the code. For examples, see
[Map your registry's columns](../how-to/mapping.md).

Required columns are in bold. A model's inputs come from the columns whose role is `predictor`, and
from any other that you name in `may_decide` or `late_predictors`. A number outside its range is
impossible, and not merely abnormal."""
_TOP = """\
## Settings of study.toml

At the top of the file: `study` (checked against the command), `method` (`recommended` or `paper`)
and `seed` (0). `--method` and `--seed` override them. Under `[select]`, each key is a column and
its value lists the values to keep."""


def text() -> str:
    parts = [_OPENING, *_column_tables(), "## Units", _units(), _TOP]
    sections = {
        "`[file]`": settings.FileSettings,
        "`[columns.NAME]`": settings.ColumnSettings,
        "`[predictors.NAME]`, besides the keys of a column": settings.PredictorSettings,
        "`[exclusions.NAME]`, besides the keys of a column": settings.ExclusionSettings,
        "`[scores.NAME]`, besides the keys of a column": settings.ScoreSettings,
        "`[[subgroups.NAME]]`": prespecified.SubgroupRow,
        "`[join]`": settings.JoinSettings,
        "`[split]`": settings.SplitSettings,
        "`[report]`": settings.ReportSettings,
        "`[[events]]`": settings.EventSettings,
        "`[describe]`": settings.DescribeSettings,
    }
    for study in columns.STUDIES:
        sections[f"`[limits]` for `{study}`"] = studies.named(study).limits
        if (comparing := studies.named(study).comparing) and comparing.rule_row:
            sections[f"`[[rules.NAME]]` for `{study}`"] = comparing.rule_row
        sections[f"`[training]` for `{study}`"] = studies.named(study).training
    for title, section in sections.items():
        rows = list(_key_rows(section))
        parts += [f"### {title}", _table(("Key", "Default", "Meaning"), rows) if rows else "None."]
    return "\n\n".join(parts) + "\n"


def _column_tables() -> Iterator[str]:
    own = {f"`{study}`": list(map(_column_row, columns.of(study))) for study in columns.STUDIES}
    first, *others = own.values()
    shared = [row for row in first if all(row in rows for rows in others)]
    own = {study: [row for row in rows if row not in shared] for study, rows in own.items()}
    for title, rows in ({"every study": shared} | own).items():
        yield f"## Columns of {title}"
        yield _table(("Column", "Role", "Values", "Meaning"), rows)


def _column_row(column: Column) -> Sequence[str]:
    name = f"**`{column.name}`**" if column.required else f"`{column.name}`"
    values = ", ".join(column.levels) or column.kind.replace("_", " or ")
    if column.range:
        values = "{:.10g} to {:.10g} ".format(*column.range) + column.unit
    values = values.strip() + ", whole" * column.whole
    values += ", or unobtainable" * column.may_be_unobtainable
    loinc = f"LOINC {', '.join(column.loinc)}." if column.loinc else ""
    return (
        name,
        column.role,
        values,
        " ".join(filter(None, [f"{column.label}.", column.note, loinc])),
    )


def _units() -> str:
    names: dict[tuple[str, ...], dict[str, None]] = {}
    for column in (column for study in columns.STUDIES for column in columns.of(study)):
        if len(possible := units.of(column)) > 1:
            names.setdefault(tuple(unit.name for unit in possible), {})[column.name] = None
    rows = [(_code([own]), _code(others), _code(of)) for (own, *others), of in names.items()]
    spellings = "Their names in words and their UCUM codes, such as `[degF]`, are accepted too."
    return f"{_table(('Standard', 'Also read', 'Columns'), rows)}\n\n{spellings}"


def _key_rows(section: type[settings.SettingsSection], prefix: str = "") -> Iterator[Sequence[str]]:
    shared = (
        settings.ColumnSettings.model_fields if settings.ColumnSettings in section.__bases__ else ()
    )
    for key, field in section.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if key in shared:
            continue
        if isinstance(default, settings.SettingsSection):
            yield f"`{prefix}{key}`", "", field.description or ""
            yield from _key_rows(type(default), f"{prefix}{key}.")
        else:
            shown = "" if default in (None, (), [], {}) else _code([json.dumps(default)])
            yield f"`{prefix}{key}`", shown, field.description or ""


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |" for line in lines)


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
