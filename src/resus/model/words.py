"""Reading free text word by word, so that a word added to it cannot undo a match.

A piece is a word ("pain"), the start of one ("dyspn*") or a part of one ("*흉통*"). A slot lists
pieces, and any word that fits one of them fills it. A run lists slots that must be filled in that
order between two commas, with any other words among them. A term lists runs, which must all occur.

An operation here is a class: it takes its settings once, and is then called for each
chunk of rows. Texts repeat, so it keeps its latest answers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from resus.arrays import Floats, Ints
from resus.model import spelling, text

# Words, and the marks among them: a comma, an ellipsis, and "." for any other.
Words = tuple[str, ...]
COMMA, CUT_SHORT, OTHER_MARK = MARKS = (",", "…", ".")
# A sense is judged from this many words on either side.
CONTEXT = 5
# The senses of any word that has a digit are listed under this.
NUMBER = "0"
# Answers are kept for this many texts, of up to this many characters.
MOST_KEPT, LONGEST_KEPT = 2**14, 300

# Stands for a text such as "???", which says something that has no words.
WORDLESS = "wordless"

_DIGIT = re.compile("[0-9]")
_ONLY_SYMBOLS = r"^[^\p{L}\p{N}]*(?:\?\?|\p{So})[^\p{L}\p{N}]*$"

Text = TypeVar("Text", str, Words)
Answer = TypeVar("Answer")


class _Memory(dict[Any, Any]):
    """Unlike `lru_cache`, it cannot be made to hold much by long texts."""

    def __init__(self, answer: Callable[[Any], Any]) -> None:
        self.answer = answer

    def __missing__(self, asked: str | Words) -> Any:
        return self.keep(asked, self.answer(asked))

    def keep(self, asked: str | Words, answer: Any) -> Any:
        if len(self) >= MOST_KEPT:
            self.clear()
        if len(asked if isinstance(asked, str) else "".join(asked)) <= LONGEST_KEPT:
            self[asked] = answer
        return answer


def _remembered(answer: Callable[[Text], Answer]) -> Callable[[Text], Answer]:
    return _Memory(answer).__getitem__


class DistinctTexts(NamedTuple):
    """The distinct texts, and each row's position among them."""

    texts: list[Words]
    position: Ints


class Read:
    """A text column's words, less what `ignore` matches (see `text.plain`).

    `senses` gives a word's other meanings, as pairs of a regular expression and the word to read
    instead. The first that matches the word in its context, as in "flu <shot> today", applies.
    """

    def __init__(self, column: str, ignore: str, senses: Mapping[str, list[list[str]]]) -> None:
        self.column = column
        self.senses = {
            word: [(re.compile(context), meaning) for context, meaning in listed]
            for word, listed in senses.items()
        }
        self.kept = _Memory(lambda typed: self._read([typed])[0])
        self.senses_of = _remembered(self._senses_of)
        typed = pl.first().str.normalize("NFKC").str.to_lowercase()
        joined = typed.str.replace_all("['’]", "").str.replace(_ONLY_SYMBOLS, WORDLESS)
        spaced = text.without(joined, ignore)
        self.marked = (
            # A hyphen with no space beside it joins words, as a space does.
            spaced.str.replace_all("([^ ]) - ([^ ])", "$1 $2")
            .str.replace_all(r"[,;\r\n]", f" {COMMA} ")
            .str.replace_all(r"\.\.\.", f" {CUT_SHORT} ")
            .str.replace_all(rf"[^{text.LETTERS}{COMMA}{CUT_SHORT} ]+", f" {OTHER_MARK} ")
        )

    def __call__(self, frame: pl.DataFrame) -> DistinctTexts:
        unique, position = text.distinct_as_typed(frame[self.column])
        typed = unique.to_list()
        read: dict[str, Any] = dict(zip(typed, map(self.kept.get, typed), strict=True))
        if new := [one for one, words in read.items() if words is None]:
            read |= zip(new, map(self.kept.keep, new, self._read(new)), strict=True)
        return DistinctTexts(list(read.values()), position)

    def _read(self, typed: list[str]) -> list[Words]:
        marked = pl.Series(typed, dtype=pl.String).to_frame().select_seq(self.marked).to_series()
        return list(map(self._split, marked.to_list()))

    def _split(self, marked: str) -> Words:
        typed = marked.split()
        if not any(map(self.senses_of, typed)):
            return tuple(typed)
        words = typed.copy()
        for place, senses in enumerate(map(self.senses_of, typed)):
            if senses:
                before = " ".join(["", *typed[max(place - CONTEXT, 0) : place]])
                after = " ".join([*typed[place + 1 : place + 1 + CONTEXT], ""])
                context = f"{before} <{typed[place]}> {after}"
                for found, meaning in senses:
                    if found.search(context):
                        words[place] = meaning
                        break
        return tuple(words)

    def _senses_of(self, word: str) -> list[tuple[re.Pattern[str], str]]:
        return self.senses.get(NUMBER if _DIGIT.search(word) else word, [])


class Slots:
    """Which slots a word fills, as the bits of a number."""

    def __init__(self, slots: Sequence[Iterable[str]]) -> None:
        self.bits: dict[str, int] = defaultdict(int)
        for position, slot in enumerate(slots):
            for piece in slot:
                self.bits[piece] |= 1 << position
        self.parts = [piece for piece in self.bits if piece.startswith("*")]
        self.longest = max(map(len, self.bits), default=0)

    def filled_by(self, word: str) -> int:
        starts = [f"{word[:end]}*" for end in range(1, min(len(word), self.longest) + 1)]
        return self.of([word, *starts, *(part for part in self.parts if part[1:-1] in word)])

    def of(self, pieces: Iterable[str]) -> int:
        filled = 0
        for piece in pieces:
            filled |= self.bits.get(piece, 0)
        return filled


class HasOtherWord:
    """Whether a text has a word that fits none of the `known` pieces. A word that is cut short,
    as in "abdominal pa...", need only start one."""

    def __init__(self, known: Sequence[str]) -> None:
        self.is_known = _remembered(Slots([[*known, *MARKS]]).filled_by)
        self.starts_one: Callable[[str], bool] = _remembered(
            lambda word: any(p.startswith(word) for p in known)
        )

    def __call__(self, reading: DistinctTexts) -> Floats:
        answers = np.array(list(map(self._answer, reading.texts)), dtype=np.float64)
        return answers[reading.position, None]

    def _answer(self, words: Words) -> bool:
        if all(map(self.is_known, words)):
            return False
        return CUT_SHORT not in words or not all(
            self.is_known(word) or (following == CUT_SHORT and self.starts_one(word))
            for word, following in zip(words, [*words[1:], ""], strict=True)
        )


class TermFinder:
    """Finds the terms that a text has. They give their slots as positions in `slots`.

    Given `real_words`, a word that is not among them and fills no slot may be a slip of spelling
    for a piece (see `resus.model.spelling`), and then fills that piece's slots.
    """

    def __init__(
        self,
        slots: Sequence[Sequence[str]],
        terms: Sequence[Sequence[Sequence[int]]],
        real_words: Sequence[str] | None = None,
    ) -> None:
        self.slots, self.terms = Slots(slots), terms
        self.real_words = Slots([real_words or []])
        self.slips = spelling.Slips([] if real_words is None else self.slots.bits)
        # A term is tried only where its rarest slot is filled, judged by how many terms use it.
        needs = [{slot for run in term for slot in run} for term in terms]
        uses = Counter(slot for needed in needs for slot in needed)
        self.tried_for: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for term, needed in enumerate(needs):
            bits = sum(1 << slot for slot in needed)
            self.tried_for[1 << min(needed, key=uses.__getitem__)].append((term, bits))
        self.is_ordered = [any(len(run) > 1 for run in term) for term in terms]
        self.look_up = _remembered(self._look_up)
        self.found = _remembered(self._found)

    def _look_up(self, word: str) -> tuple[int, list[tuple[int, int]]]:
        """The slots that the word fills, and the terms to try for it with the slots they need."""
        filled = self.slots.filled_by(word)
        if not filled and not self.real_words.filled_by(word):
            filled = self.slots.of(self.slips.meant_by(word))
        to_try, left = [], filled
        while left:
            lowest = left & -left
            to_try += self.tried_for.get(lowest, [])
            left ^= lowest
        return filled, to_try

    def _found(self, words: Words) -> tuple[int, ...]:
        filled, to_try = 0, []
        for bits, terms in map(self.look_up, set(words)):
            filled |= bits
            to_try += terms
        found = {
            term
            for term, needed in to_try
            if filled & needed == needed
            and (not self.is_ordered[term] or all(self._has(words, r) for r in self.terms[term]))
        }
        return tuple(sorted(found))

    def _has(self, words: Words, run: Sequence[int]) -> bool:
        done = 0
        for word in words:
            done = 0 if word == COMMA else done + (self.look_up(word)[0] >> run[done] & 1)
            if done == len(run):
                return True
        return False


class Matches:
    """The value of each term that a text has, with unknowns after them to fill the row."""

    def __init__(self, values: Floats, **terms: Any) -> None:
        self.values, self.terms = np.append(values, np.nan), TermFinder(**terms)

    def __call__(self, reading: DistinctTexts) -> Floats:
        found = list(map(self.terms.found, reading.texts))
        width = max([1, *map(len, found)])
        filled = np.array([own + (-1,) * (width - len(own)) for own in found], dtype=np.intp)
        return self.values[filled.reshape(-1, width)][reading.position]


class HighestMatch:
    """Column by column, the highest of `table`'s rows for the terms that a text has. The table's
    extra last row always counts."""

    def __init__(self, table: Floats, **terms: Any) -> None:
        self.table, self.terms = table, TermFinder(**terms)

    def __call__(self, reading: DistinctTexts) -> Floats:
        rows = [(-1, *found) for found in map(self.terms.found, reading.texts)]
        starts = np.cumsum([0, *map(len, rows)])[:-1]
        values = self.table[[row for listed in rows for row in listed]]
        return np.asarray(np.maximum.reduceat(values, starts, axis=0)[reading.position])
