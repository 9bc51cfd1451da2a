"""Reading and writing `study.toml`."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from resus.errors import InputError
from resus.tables.column import Column
from resus.tables.files import encoding
from resus.tables.settings import KeptPredictor, Settings, parse, unknown_name

MAX_BYTES = 20_000_000
MAX_DEPTH = 20
_MOST_UNKNOWN = 50
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'?|#.*""")
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MAX_DEPTH}}}")
# The path of a study.toml, or what one would hold.
Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def name_of(config: Config | None) -> str:
    return "config" if config is None or isinstance(config, Mapping) else os.fspath(config)


def read(config: Config) -> Settings:
    if isinstance(config, Mapping):
        return _with_files_beside(parse(Settings, dict(config), name_of(config)), Path.cwd())
    path = Path(config)
    values = read_toml(path, if_absent="`resus init` drafts such a file.")
    return _with_files_beside(parse(Settings, values, str(path)), path.parent)


def read_toml(path: Path, if_absent: str) -> dict[str, Any]:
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


def dumps(settings: Settings) -> str:
    chosen = settings.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    always = settings.model_dump(include={"study", "method", "seed"}, exclude_none=True)
    rows = [dumps_rules(chosen.pop(key, {}), key) for key in ("subgroups", "rules")]
    return "\n".join(filter(None, [*_sections(always | chosen), *rows]))


def dumps_rules(rules: Mapping[str, Sequence[Mapping[str, Any]]], section: str = "rules") -> str:
    """As a user would write them, with each `when` on one line."""
    return "\n".join(
        "\n".join([f"[[{section}.{_key(name)}]]", *_entries(row), ""])
        for name, rows in rules.items()
        for row in rows
    )


def _sections(table: Mapping[str, Any], *path: str) -> Iterator[str]:
    """Entry by entry, since tomlkit is slow to build a long table, such as a code book."""
    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    entries = _entries({key: value for key, value in table.items() if key not in inner})
    if entries or not inner:
        yield "\n".join([*([f"[{'.'.join(path)}]"] if path else []), *entries, ""])
    for key, value in inner.items():
        yield from _sections(value, *path, _key(key))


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


def for_new_data(run: Settings, config: Config | None, columns: Sequence[Column] = ()) -> Settings:
    """How a fitted run reads other patients.

    A `config` takes the place of the run's mapping. `columns` are all of the model's, so that a
    misspelt name in the config is reported even if only some columns are then loaded.
    """
    if config is None:
        inherited = run.file.model_copy(update={"inherited": True})
        return run.model_copy(update={"file": inherited, "select": {}})
    given = read(config)
    if given.study and run.study and given.study != run.study:
        raise InputError(
            f'{name_of(config)} is for the study "{given.study}", and the run is for "{run.study}".'
        )
    if any(run.exclusions.get(name) != rule for name, rule in given.exclusions.items()):
        raise InputError(
            f"{name_of(config)}, [exclusions]: these are not the run's, and a model keeps those it "
            "was fitted with. Fit again, or remove them here and map their headers under [columns]."
        )
    if columns and (problems := unknown_columns(given, columns)):
        raise InputError(*problems)
    kept = {
        name: KeptPredictor(**mapping.model_dump(exclude_unset=True))
        for name, mapping in run.predictors.items()
        if name not in given.columns
    }
    replaced = {key: getattr(given, key) for key in ("file", "columns", "join", "select", "scores")}
    if_given = {"report", "subgroups", "rules"} & given.model_fields_set
    replaced |= {key: getattr(given, key) for key in if_given}
    return run.model_copy(update=replaced | {"predictors": kept | given.predictors})


def unknown_columns(settings: Settings, columns: Sequence[Column]) -> list[str]:
    known = [*(column.name for column in columns), *settings.predictors, *settings.exclusions]
    advice = {"columns": " A predictor of your own goes under [predictors].", "select": ""}
    names = set(known)
    unknown = [(t, name) for t in advice for name in getattr(settings, t) if name not in names]
    return [
        f"study.toml, {table}: {unknown_name('column', name, known)}{advice[table]}"
        for table, name in unknown[:_MOST_UNKNOWN]
    ]


def files_named(settings: Settings) -> list[str]:
    """The joined file and the files of labels, as the settings name them."""
    mapped = (*settings.columns.values(), *settings.predictors.values())
    names = [settings.join.file if settings.join else None, *(mapping.labels for mapping in mapped)]
    return [name for name in names if isinstance(name, str)]


def _with_files_beside(settings: Settings, folder: Path) -> Settings:
    """Files that lie beside study.toml get their full paths. `load` looks for the others."""

    def located(section: Any, key: str) -> Any:
        name = getattr(section, key, None)
        if not isinstance(name, str) or not os.path.isfile(folder / name):  # noqa: PTH113
            return section
        return section.model_copy(update={key: str((folder / name).resolve())})

    tables = {
        table: {
            name: located(mapping, "labels") for name, mapping in getattr(settings, table).items()
        }
        for table in ("columns", "predictors")
    }
    return settings.model_copy(update=tables | {"join": located(settings.join, "file")})
