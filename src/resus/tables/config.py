"""Reading and writing `study.toml`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from resus.errors import InputError
from resus.tables import toml
from resus.tables.column import Column
from resus.tables.settings import KeptPredictor, Settings, parse, unknown_name

_MOST_UNKNOWN = 50
# The path of a study.toml, or what one would hold.
Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def name_of(config: Config | None) -> str:
    return "config" if config is None or isinstance(config, Mapping) else os.fspath(config)


def read(config: Config) -> Settings:
    if isinstance(config, Mapping):
        return _with_files_beside(parse(Settings, dict(config), name_of(config)), Path.cwd())
    path = Path(config)
    values = toml.read(path, if_absent="`resus init` drafts such a file.")
    return _with_files_beside(parse(Settings, values, str(path)), path.parent)


def dumps(settings: Settings) -> str:
    chosen = settings.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    always = settings.model_dump(include={"study", "method", "seed"}, exclude_none=True)
    rows = [toml.as_rows(chosen.pop(key, {}), key) for key in ("subgroups", "rules")]
    return "\n".join(filter(None, [*toml.as_tables(always | chosen), *rows]))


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
