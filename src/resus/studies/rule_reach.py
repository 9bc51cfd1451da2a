"""The rows of a user's rule that no patient could ever reach."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from resus.studies import rule_conditions
from resus.studies.rule_conditions import Condition, Value
from resus.tables.table import Table

# The patients whom a row fits: by column, the values that it accepts.
_Region: TypeAlias = Mapping[str, frozenset[Value]]


def never_applying(
    rows: Mapping[int, Sequence[Condition]], out_of_scope: Mapping[str, Any], table: Table
) -> dict[int, tuple[str, ...]]:
    """By row number, the fault of each row that the exclusions or the earlier rows leave nobody."""
    excluded = [*_exclusions(out_of_scope, table)]
    every = [*excluded, *(condition for row in rows.values() for condition in row)]
    values = {
        c.column.name: frozenset(
            rule_conditions.telling_values(c.column, [o for o in every if o.column is c.column])
        )
        for c in every
    }

    def region(conditions: Sequence[Condition]) -> _Region:
        names = {condition.column.name: condition for condition in conditions}
        return {name: frozenset(filter(c.accepts, values[name])) for name, c in names.items()}

    left_out = [region([condition]) for condition in excluded]
    regions = {number: region(row) for number, row in rows.items()}
    faults: dict[int, tuple[str, ...]] = {}
    for number, own in regions.items():
        whole = {**values, **own}
        earlier = {n: other for n, other in regions.items() if n < number and _meet(whole, other)}
        if _is_covered(whole, left_out):
            faults[number] = (": it can never apply, since the study excludes all whom it fits.",)
        elif _is_covered(whole, [*left_out, *earlier.values()]):
            alone = [n for n, other in earlier.items() if _is_covered(whole, [*left_out, other])]
            named = " or ".join(f"row {n}" for n in alone[:1] or earlier)
            faults[number] = (
                f": it can never apply, since all whom it fits have already fitted {named}. The "
                "first row that fits applies, so move it up or remove it.",
            )
    return faults


def _exclusions(out_of_scope: Mapping[str, Any], table: Table) -> Iterator[Condition]:
    for column in table.columns:
        if column.name in out_of_scope:
            yield rule_conditions.parse(column, out_of_scope[column.name])
        # A stay is excluded by its first value alone.
        if (own := table.settings.exclusions.get(column.name)) and not table.has_stays:
            yield Condition(column, (1.0,) if column.kind == "yes_no" else own.levels)
            for key, bound in (("below", own.below), ("above", own.above)):
                if bound is not None:
                    yield Condition(column, bounds={key: bound})


def _meet(whole: _Region, other: _Region) -> bool:
    return all(whole[name] & accepted for name, accepted in other.items())


def _is_covered(whole: _Region, others: Sequence[_Region]) -> bool:
    """Whether the others hold all of it between them. `whole` has an entry for every column."""
    others = [other for other in others if _meet(whole, other)]
    if not others:
        return False
    cuts = [[name for name in other if not whole[name] <= other[name]] for other in others]
    fewest, other = min(zip(cuts, others, strict=True), key=lambda pair: len(pair[0]))
    if not fewest:
        return True
    name = fewest[0]
    parts = (whole[name] - other[name], whole[name] & other[name])
    return all(_is_covered({**whole, name: part}, others) for part in parts)
