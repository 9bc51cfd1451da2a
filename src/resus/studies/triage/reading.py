"""The words of a text column that count, for the rules and for either method's risk."""

from collections.abc import Iterable
from functools import cache

import polars as pl

from resus.clinical import complaints, denials
from resus.clinical.senses import SENSES
from resus.model import graph, words
from resus.model.graph import Node, Term


@cache
def reading(column: str) -> Node:
    """No word that is denied, and each other in the sense of its context."""
    return graph.words(column, denials.pattern(), SENSES)


@cache
def _reader(column: str) -> words.Read:
    return words.Read(**reading(column).settings)


def as_read(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """The frame with that column reduced to those words."""
    texts, position = _reader(column)(frame)
    read = pl.Series(column, [" ".join(text) for text in texts], dtype=pl.String)
    return frame.with_columns(read.gather(position))


def all_words(plain_text: str) -> Term:
    """A term for a whole text of `resus.model.text`: its words, wherever they stand."""
    return [[[word]] for word in plain_text.strip("^$").split()]


def in_order(phrase: str) -> Term:
    """A term for a phrase of `resus.model.text`: its words in order, perhaps with others."""
    starred = phrase if phrase.endswith(" ") else f"{phrase}*"
    return [[[piece] for piece in starred.split()]]


def grouped(*tiers: str) -> list[str]:
    """The phrases of those tiers of `resus.clinical.complaints`."""
    groups = complaints.groups()
    return [phrase for tier in tiers for phrase in groups[tier]]


def pieces(terms: Iterable[Term]) -> set[str]:
    return {piece for term in terms for run in term for slot in run for piece in slot}
