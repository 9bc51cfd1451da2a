"""The effect of a text: that of the worst complaint in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from resus.arrays import Floats, Ints
from resus.clinical import complaints
from resus.clinical.vocabulary import GENERAL
from resus.learn.additive import Mentions
from resus.model import graph, text
from resus.model.graph import Node, Term
from resus.studies.triage.inputs import frequent, whole_texts
from resus.studies.triage.reading import all_words, as_read, grouped, in_order, pieces, reading

# Ridge penalties: the broader the term, the more freely it may move.
TIER, GROUP, WORD, WHOLE = 1.0, 8.0, 8.0, 5.0
MOST_WORDS = 1200


@dataclass(frozen=True)
class WorstComplaint(Mentions):
    """A fit adds up a text's terms, which gives each complaint that it knows an effect.

    A text then takes the highest effect among the complaints whose words it has, and a word of none
    of them counts as a complaint with no terms. So no added word can lower the effect.
    """

    stems: Sequence[str] = ()
    wholes: Sequence[str] = ()

    @classmethod
    def on(cls, frame: pl.DataFrame, column: str) -> "WorstComplaint":
        """The terms are clinical groups, stems of words and codes, and whole complaints."""
        read, groups, plain = as_read(frame, column), complaints.groups(), pl.col("text")
        cut = pl.concat_list(
            plain.str.extract_all(r" \p{L}{6}"),
            plain.str.replace_all(" ", "  ").str.extract_all(r" \p{L}{1,5} "),
            # Codes such as ICD's are hierarchies: those that start alike are related.
            *(plain.str.extract_all(rf" \p{{L}}?\d{{{digits}}}") for digits in (1, 2, 3, 4)),
        )
        stems = frequent(read, column, cut, MOST_WORDS)
        wholes = whole_texts(read, column)
        penalties = [TIER if name in complaints.TIERS else GROUP for name in groups]
        penalties += [WORD] * len(stems) + [WHOLE] * len(wholes)
        terms = [*groups.values(), *([phrase] for phrase in (*stems, *wholes))]
        return cls(column, terms, np.array(penalties), stems=stems, wholes=wholes)

    def design(self, frame: pl.DataFrame) -> Any:
        return super().design(as_read(frame, self.column))

    def effect(self, coefficients: Floats) -> Node:
        known = self._known
        of_wholes, of_parts, (of_nothing,) = (design @ coefficients for design in known.designs)
        # A part of a complaint never outranks a whole one that has it.
        whole, part = known.whole_has_part
        np.minimum.at(of_parts, part, of_wholes[whole])

        effects = np.concatenate([of_wholes, of_parts])
        words, least = reading(self.column), min(0.0, effects.min())
        highest = graph.highest_match(words, known.terms, effects[:, None], least)
        worst = graph.where(known.has_other_word, graph.apply("maximum", highest, 0), highest)
        return graph.where(graph.has_other_word(words, []), worst, of_nothing)

    @cached_property
    def _known(self) -> "_KnownComplaints":
        wholes = [whole for whole in self.wholes if whole != text.EMPTY]
        parts = [*grouped(*complaints.TIERS), *self.stems]
        terms = [*map(all_words, wholes), *map(in_order, parts)]
        texts = [pl.Series(self.column, some, dtype=pl.String) for some in (wholes, parts, [""])]
        return _KnownComplaints(
            terms,
            [Mentions.design(self, some.to_frame()) for some in texts],
            text.find(texts[0], [[part] for part in parts]),
            graph.has_other_word(reading(self.column), pieces(terms) | set(GENERAL.split())),
        )


class _KnownComplaints(NamedTuple):
    """The whole complaints and the parts of complaints, which are the same in every fold."""

    terms: Sequence[Term]
    # Of the wholes, of the parts and of an empty text.
    designs: Sequence[Any]
    whole_has_part: tuple[Ints, Ints]
    has_other_word: Node
