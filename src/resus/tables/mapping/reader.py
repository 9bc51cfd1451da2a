"""Reading a sheet column by column, and gathering all that is wrong with it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from resus.errors import InputError
from resus.tables import words
from resus.tables.column import Column
from resus.tables.files.raw import RawTable
from resus.tables.mapping import (
    combined,
    custom_columns,
    headers,
    inherit,
    linked_files,
    neighbours,
    scores,
)
from resus.tables.settings import ColumnSettings, FileSettings, KeptPredictor, Settings
from resus.tables.values import cells, compound, convert, elapsed, gcs, over_time, plausible, times
from resus.tables.values.cells import ParseContext
from resus.tables.values.remarks import ON_OXYGEN

_Part = tuple[pl.Series, ParseContext]


@dataclass
class ColumnReader:
    source: Path | pl.DataFrame
    sheet: RawTable
    settings: Settings
    scoring: bool
    each_alone: bool
    monitoring: bool = False

    columns: list[Column] = field(default_factory=list)
    series: dict[str, pl.Series] = field(default_factory=dict)
    faults: list[pl.DataFrame] = field(default_factory=list)
    resolved: dict[str, ColumnSettings] = field(default_factory=dict)
    # The columns with no header, even if remarks give some of their values.
    lacking: list[Column] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The columns that were read with no fault in them as a whole.
    found: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the saturations' remarks say. They are read first.
    on_oxygen: pl.Series | None = None

    def add(self, column: Column) -> None:
        """A column that cannot be read is added empty, so that the others are still checked."""
        converted = None
        if column.role == "outcome" and self._dates is not None:
            column = replace(column, required=False)
        try:
            column, converted = self._read(column)
            if column.may_be_unobtainable and not self.resolved[column.name].ignore:
                self._add_flags(column, converted)
        except InputError as error:
            if self._matters(column):
                self.problems += error.problems
        converted = converted or convert.absent(column, len(self.sheet.rows))
        self.columns.append(column)
        self.series |= converted.series
        self.faults += converted.faults
        if converted.on_oxygen is not None:
            self.on_oxygen = converted.on_oxygen
        elif column.name == ON_OXYGEN and self.on_oxygen is not None:
            self._add_oxygen(column, self.on_oxygen)

    def _add_oxygen(self, column: Column, said: pl.Series) -> None:
        """Where the column and a remark disagree, the patient is taken to be on oxygen."""
        if column.kind != "yes_no" or headers.settings_of(column.name, self.settings).ignore:
            return
        given = self.series[column.name]
        self.series[column.name] = given.fill_null(said) | said.fill_null(False)

    @property
    def _dates(self) -> pl.Series | None:
        """Of patients who are being monitored, if they are dated."""
        dates = self.series.get("date")
        return dates if self.monitoring and dates is not None and dates.count() else None

    def _matters(self, column: Column) -> bool:
        """Whether a fault in the column is an error. Scoring has no use for a date or a site."""
        return not (self.scoring and column.name in ("year", "date", "site", "crew"))

    def _read(self, column: Column) -> tuple[Column, convert.Converted]:
        mapping, file = headers.settings_of(column.name, self.settings), self.settings.file
        section = headers.section_of(column.name, self.settings)
        if faults := headers.faults_in(column, mapping, section):
            raise InputError(*faults)
        if self._is_standard(column, mapping):
            mapping = inherit.standard_settings(column, mapping)
            file = FileSettings(inherited=file.inherited)
        if column.name == "date" and inherit.is_dated_by_answer(self.sheet, mapping):
            mapping = mapping.model_copy(update={"source": inherit.ANSWERED_AT})
        self.resolved[column.name] = mapping
        if not self._has_headers(column, mapping, section):
            return column, convert.absent(column, len(self.sheet.rows))
        parts = [self._part(column, part, file, section) for part in mapping.parts()]
        if combined.are_read_apart(mapping):
            converted = self._from_values(parts, mapping)
        else:
            column, converted = self._from_cells(parts, mapping)
        self.found.append(column.name)
        return column, converted

    def _from_cells(
        self, parts: list[_Part], mapping: ColumnSettings
    ) -> tuple[Column, convert.Converted]:
        """Of one header, or of the first filled cell among several."""
        since = None
        if mapping.since:
            parts, since = self._timestamps(parts, mapping.since)
        raw, context = combined.first_filled(parts)
        column = context.column
        if mapping.first_of:
            restored = {"source": None, "first_of": mapping.first_of}
            context = replace(context, mapping=context.mapping.model_copy(update=restored))
        if column.kind == "category" and not column.levels:
            context = custom_columns.with_levels_found(cells.of(raw, context.place), context)
        if scores.is_score(column):
            context = scores.as_written(cells.of(raw, context.place), context)
        self.resolved[column.name] = context.mapping
        converted = self._convert(raw, since, context)
        if scores.is_score(column):
            scores.check_codes(converted.series[column.name], context)
        return context.column, converted

    def _from_values(self, parts: list[_Part], mapping: ColumnSettings) -> convert.Converted:
        """Of several headers that are each read on their own."""
        column = parts[0][1].column
        labels = next((own.mapping.labels for _, own in parts if own.mapping.labels), None)
        if labels:  # The run keeps its own copy.
            self.resolved[column.name] = mapping.model_copy(update={"labels": labels})
        if mapping.any_of:
            contexts = [
                combined.with_plain_answers(raw, context) if isinstance(given, str) else context
                for (raw, context), given in zip(parts, mapping.any_of, strict=True)
            ]
            answers = [self._convert(p[0], None, c) for p, c in zip(parts, contexts, strict=True)]
            return combined.any_yes(answers, column)
        found = convert.absent(column, len(self.sheet.rows))
        for raw, context in parts:
            gaps = combined.is_open(found, self.sheet.rows, column)
            wanted = pl.select(pl.when(gaps).then(raw)).to_series()
            found = combined.filled_in(found, self._convert(wanted, None, context), gaps)
        return found

    def _convert(
        self, raw: pl.Series, since: pl.Series | None, context: ParseContext
    ) -> convert.Converted:
        if context.column.role == "predictor" and (dates := self._dates) is not None:
            return over_time.convert_dated(raw, since, self.sheet.rows, context, dates)
        return convert.convert(raw, since, self.sheet.rows, context)

    def _timestamps(self, parts: list[_Part], since: str) -> tuple[list[_Part], pl.Series]:
        """The times of `source` and of `since`, each with its date if another column has it."""
        context = parts[0][1]
        column, mapping = context.column, context.mapping
        start = self.sheet.cells[self._position(since)]
        if column.unit == "years":
            return parts, start
        start, since_date = self._dated(start, since, mapping.since_date, context)
        ends = []
        for raw, own in parts:
            beside = since_date if len(parts) == 1 else None
            end, source_date = self._dated(raw, own.header, mapping.source_date, own, beside)
            # The run keeps these, so that a new file cannot lose its dates unnoticed.
            dates = {"since_date": since_date}
            dates |= {"source_date": source_date} if len(parts) == 1 else {}
            ends.append((end, replace(own, mapping=own.mapping.model_copy(update=dates))))
        if elapsed.may_span_days(column) and any(
            times.are_undated(clock, context) for clock in (start, *(end for end, _ in ends))
        ):
            self._warn_of_lost_days(context)
        return ends, start

    def _dated(
        self,
        clock: pl.Series,
        header: str,
        named: str | None,
        context: ParseContext,
        since_date: str | None = None,
    ) -> tuple[pl.Series, str | None]:
        """The timestamps, and the header that gave their dates."""
        sheet = self.sheet
        like = neighbours.of_date(header)
        position = self._position(named) if named else neighbours.first_in(sheet, like)
        if position is None:
            return clock, None
        found = sheet.headers[position]
        # A date of ROSC with no time is not the absence of ROSC.
        is_telling = context.column.required and since_date not in (None, found)
        dated = times.with_dates(clock, sheet.cells[position], context, keeps_lone_dates=is_telling)
        if dated is None:
            return clock, named and found
        if not named:
            self.notes.append(f'"{words.shown(header)}" took its date from "{words.shown(found)}".')
        return dated, found

    def _warn_of_lost_days(self, context: ParseContext) -> None:
        dates = neighbours.dates_in(self.sheet)
        if len(dates) > 1 and not (context.mapping.source_date and context.mapping.since_date):
            raise context.error(
                f"it is counted between times of day, which would lose whole days, and the file "
                f"has {words.listed(dates)}.",
                "Name the dates as source_date and since_date {here}. One header may serve both.",
            )
        self.notes.append(
            f"{context.column.name} is counted between times of day, so it misses whole days."
        )

    def _is_standard(self, column: Column, mapping: ColumnSettings) -> bool:
        """Whether the column is read under its standard name, in place of a run's mapping."""
        sheet, is_inherited = self.sheet, self.settings.file.inherited
        if scores.is_score(column):
            return False
        if self.each_alone or (is_inherited and inherit.is_audit_export(sheet)):
            return True
        if not (is_inherited or isinstance(mapping, KeptPredictor)):
            return False
        if inherit.has_mapped_header(sheet, column, mapping, self.settings):
            return False
        # If neither header is there, the mapping stays, so that a message can name both.
        return sheet.find(column.name) is not None or (column.own and is_inherited)

    def _part(
        self, column: Column, mapping: ColumnSettings, file: FileSettings, section: str
    ) -> _Part:
        """One header's cells, and how to read them."""
        sheet, position = self.sheet, self._position(mapping.source or column.name)
        context = self._context(column, mapping, file, position, section)
        raw, header = sheet.cells[position], sheet.headers[position]
        if not context.file.inherited:
            plausible.check_header_unit(header, context)
        if column.name == "date" and (answered := sheet.find(inherit.ANSWERED_AT)) is not None:
            raw = raw.cast(pl.String).fill_null(sheet.cells[answered].cast(pl.String).str.head(10))
        is_pressure = column.name in compound.PRESSURES
        if is_pressure and headers.holds_both_pressures(header, self.settings):
            raw = compound.own_pressure(cells.of(raw, context.place), column.name)
        beside = neighbours.first_in(sheet, neighbours.of_unit(column, mapping, header))
        if beside is not None and beside in sheet.cells:
            named = cells.of(sheet.cells[beside], context.place)
            labels = sheet.labels.get(beside, {})
            raw = compound.with_units(raw, named, labels, sheet.headers[beside], context)
        return raw, context

    def _position(self, header: str) -> int:
        position = self.sheet.find(header)
        assert position is not None
        return position

    def _add_flags(self, column: Column, converted: convert.Converted) -> None:
        """A file may say `unobtainable` in a yes/no column, and so keep its numbers numeric."""
        name = column.unobtainable_flag
        if (position := self.sheet.find(name)) is None:
            return
        flag = Column(name, name, "yes_no")
        context = self._context(
            flag, ColumnSettings(), FileSettings(), position, f"[columns.{column.name}]"
        )
        given = convert.convert(self.sheet.cells[position], None, self.sheet.rows, context)
        self.faults += given.faults
        # A GCS has a value although its verbal part was unobtainable.
        unmeasured = converted.series[column.name].is_null() | (column.name == gcs.COLUMN)
        converted.series[name] |= given.series[name].fill_null(False) & unmeasured

    def _has_headers(self, column: Column, mapping: ColumnSettings, section: str) -> bool:
        """Whether the column is to be read. Where it must be and cannot, that is an error."""
        if mapping.ignore and column.required:
            raise InputError(f"study.toml, {section}: the study needs it, so remove ignore.")
        if mapping.ignore:
            return False
        wanted = mapping.headers(column.name)
        absent = [header for header in wanted if self.sheet.find(header) is None]
        if not absent:
            return True
        named = mapping.names_a_source or column.own or column.name in self.settings.exclusions
        named &= not self.settings.file.inherited
        # To pass over the headers that are there would lose values that the user can see.
        named |= bool(mapping.any_of or mapping.first_of) and len(absent) < len(wanted)
        named |= set(absent) <= {mapping.source_date, mapping.since_date}
        # An outcome under another header is not one that is still to come.
        named |= (
            column.role == "outcome"
            and self._dates is not None
            and any(word in self.sheet.by_key for word in column.synonyms)
        )
        if column.required or (named and not (self.scoring and column.role == "design")):
            problem = headers.absent(column, absent[0], self.sheet, section)
            if self.settings.file.inherited and self.settings.join:
                problem += " The run's [join] is for its own file: give --config to join this one."
            raise InputError(problem)
        self.lacking.append(column)
        return False

    def _context(
        self,
        column: Column,
        mapping: ColumnSettings,
        file: FileSettings,
        position: int,
        section: str,
    ) -> ParseContext:
        header, labels = self.sheet.headers[position], mapping.labels
        if isinstance(labels, str):
            path = linked_files.locate(labels, self.source, section)
            labels = linked_files.code_list(path)
        source = header if mapping.source or header != column.name else None
        if (source, labels) != (mapping.source, mapping.labels):
            mapping = mapping.model_copy(update={"source": source, "labels": labels})
        place = f"{self.sheet.name}, column {words.shown(header)}"
        return ParseContext(
            column, mapping, file, place, section, self.scoring, self.sheet.semicolons,
            self.sheet.labels.get(position, {}), self.each_alone, header,
        )  # fmt: skip
