"""Rules on the complaint: what alerts whatever the risk, and what was not understood."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from resus.clinical import phrases
from resus.clinical.lookalikes import LOOKALIKES
from resus.clinical.time_critical import PRESENTATIONS
from resus.clinical.vocabulary import ORDINARY
from resus.clinical.word_sets import SETS
from resus.model import graph, text
from resus.model.graph import Node, Term
from resus.studies.triage.inputs import Input, frequent
from resus.studies.triage.reading import as_read, pieces, reading
from resus.studies.triage.settings import Limits

COLUMN = "complaint"
MOST_TRAINING_WORDS = 5000
# Scripts that put no space between words, or join endings to them.
_UNSPACED = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def time_critical(limits: Limits) -> dict[str, Node]:
    """Each time-critical presentation's label, and whether the complaint has it."""
    found = _found(limits)
    return {label: found.take(position) for position, label in enumerate(_listed(limits))}


def not_recognised(limits: Limits, inputs: Sequence[Input], training: pl.DataFrame) -> Node:
    """Whether a complaint is given and some of it is not understood."""
    known = ORDINARY | pieces(_own(phrase) for phrase in limits.complaints.ordinary)
    if any(one.name == COLUMN for one in inputs):
        words = pl.col("text").str.extract_all(f"[{text.LETTERS}]+")
        known |= set(frequent(as_read(training, COLUMN), COLUMN, words, MOST_TRAINING_WORDS))
    # A word such as "closing" is understood only where the complaint does alert.
    alarming = pieces(term for terms in _listed(limits).values() for term in terms)
    return graph.where(
        graph.apply("max", _found(limits)),
        graph.has_other_word(reading(COLUMN), known | alarming),
        graph.has_other_word(reading(COLUMN), known),
    )


def _found(limits: Limits) -> Node:
    """A column for each presentation."""
    listed = list(_listed(limits).values())
    table = np.repeat(np.eye(len(listed)), [len(terms) for terms in listed], axis=0)
    real_words = {
        *LOOKALIKES.split(),
        *ORDINARY,
        *pieces(_own(phrase) for phrase in limits.complaints.ordinary),
    }
    terms = [term for terms in listed for term in terms]
    return graph.highest_match(reading(COLUMN), terms, table, real_words=real_words)


def _listed(limits: Limits) -> Mapping[str, Sequence[Term]]:
    listed: dict[str, list[Term]] = {
        label: list(phrases.terms(written, SETS)) for label, written in PRESENTATIONS.items()
    }
    for label, own in limits.complaints.time_critical.items():
        listed.setdefault(label, []).extend(map(_own, own))
    return listed


def _own(phrase: str) -> Term:
    """A phrase of `study.toml`: all its words, in any order."""
    typed = pl.Series([phrase]).str.normalize("NFKC").str.to_lowercase().str.replace_all("['’]", "")
    words = typed.str.extract_all(rf"[{text.LETTERS}]+\*?").explode()
    return [
        [[f"*{word.removesuffix('*')}*" if is_unspaced else word]]
        for word, is_unspaced in zip(words, words.str.contains(_UNSPACED), strict=True)
    ]
