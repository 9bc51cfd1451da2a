"""When two spellings are the same word, and the words that every registry uses."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from resus.tables.settings import Code

YES_NO = {"yes": ("1", "y", "true", "t"), "no": ("0", "n", "false", "f")}
NONE = ("none", "nil")
UNKNOWN = frozenset({
    "", "na", "n/a", "n.a.", "n.a", "n/d", "nan", "<na>", "nat", "null", "(null)", *NONE,
    "\\n", "missing", "blank", "(blank)", "unknown", "unk", "not known", "not recorded",
    "not applicable", "not available", "not documented", "not done", "not measured",
    "not reported", "not stated", "no data", "#n/a", "#na", "#nv",
})  # fmt: skip
UNOBTAINABLE = frozenset({
    "unobtainable", "cannot obtain", "can't obtain", "could not obtain", "unable to obtain",
    "not obtainable", "unable", "uto", "unmeasurable", "unrecordable", "undetectable",
    "unable to complete",
})  # fmt: skip
# Only dashes, dots or question marks, or a spreadsheet's error value in any language.
_PLACEHOLDER = re.compile(r"[-–—.?]+|#[^\d\s][^\s]*[!?]")
_PLAIN_NUMBER = re.compile(r"([+-]?)0*(\d+)(?:[.,]0{1,2})?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\u2060\ufeff"))


def tidy(cell: str) -> str:
    """Without stray spaces, or the marks by which a spreadsheet keeps a cell as text."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    cell = " ".join(cell.split())
    if cell.startswith(('="', '"')) and cell.endswith('"') and cell.count('"') == 2:
        return cell.removeprefix("=")[1:-1]
    return cell[1:] if cell.startswith("'") and cell.count("'") == 1 else cell


def key(cell: Code) -> str:
    """The same for " Yes" and "yes", and for 1, "01" and "1.0"."""
    word = unicodedata.normalize("NFKC", tidy(str(cell))).casefold().replace("−", "-")
    number = _PLAIN_NUMBER.fullmatch(word)
    return number[1].strip("+") + number[2] if number else word


def keys(codes: Iterable[Code]) -> frozenset[str]:
    return frozenset(map(key, codes))


def is_unknown(word: str) -> bool:
    return word in UNKNOWN or _PLACEHOLDER.fullmatch(word) is not None


def is_number(word: str) -> bool:
    return re.fullmatch(r"[+-]?\d+(?:[.,]\d+)?", word) is not None


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """The same for "Heart Rate " and "heart_rate"."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", tidy(header)).casefold()).strip("_")


def shown(cell: str) -> str:
    """A user's text, short and harmless enough for a message in a terminal."""
    printable = "".join(c if c.isprintable() else " " for c in cell[:41]).strip()
    return printable if len(cell) <= 40 else printable[:39] + "…"


def listed(cells: Iterable[str], most: int = 6) -> str:
    quoted = [cell if is_number(cell) else f'"{shown(cell)}"' for cell in cells]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
