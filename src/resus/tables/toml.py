"""TOML as people type it, read and written, for any of the settings files."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from resus.errors import InputError
from resus.tables.files import encoding

MAX_BYTES = 20_000_000
MAX_DEPTH = 20
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'?|#.*""")
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MAX_DEPTH}}}")


def read(path: Path, if_absent: str) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large to be settings. Give --config a .toml file.")
        with path.open("rb") as file:
            detected = encoding.detect(file)
        values = _parsed(path.read_text(detected.codec))
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}. {if_absent}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text throughout. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(
            f"{path} is nested too deeply to be settings. Close its brackets."
        ) from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Words need straight quotes, as in "
            'source = "AGE", each table and key may appear once, and { } cannot span lines. '
            'Write a path with forward slashes, as in "C:/data/visits.csv".'
        ) from None
    if detected.rival and not repr(values).isascii():
        raise InputError(f"{path} is not Unicode, so its letters are in doubt. Save it as UTF-8.")
    return values


def _parsed(text: str) -> dict[str, Any]:
    # As copied from a web page or a manual.
    text = re.sub(r"(?m)^```\w*$", "", text.replace("\xa0", " "))
    # The parser's time and memory grow with the square of a dotted key's length.
    if _LONG_KEY.search(_STRING_OR_COMMENT.sub("", text)):
        raise RecursionError
    values = tomllib.loads(text)
    level: list[Any] = [values]
    for _ in range(MAX_DEPTH):
        nested = (item for item in level if isinstance(item, dict | list))
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    if level:
        raise RecursionError
    return values


def as_tables(table: Mapping[str, Any], *path: str) -> Iterator[str]:
    """Entry by entry, since tomlkit is slow to build a long table, such as a code book."""
    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    entries = _entries({key: value for key, value in table.items() if key not in inner})
    if entries or not inner:
        yield "\n".join([*([f"[{'.'.join(path)}]"] if path else []), *entries, ""])
    for key, value in inner.items():
        yield from as_tables(value, *path, _key(key))


def as_rows(rules: Mapping[str, Sequence[Mapping[str, Any]]], section: str) -> str:
    """As a user would write them, with each `when` on one line."""
    return "\n".join(
        "\n".join([f"[[{section}.{_key(name)}]]", *_entries(row), ""])
        for name, rows in rules.items()
        for row in rows
    )


def _entries(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items() if value is not None]


def _key(name: str) -> str:
    import tomlkit

    return tomlkit.key(name).as_string()


def _value(value: Any) -> str:
    import tomlkit

    if isinstance(value, dict):
        return f"{{ {', '.join(_entries(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return str(tomlkit.item(value).as_string())
