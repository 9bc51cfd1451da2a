"""Which input a request's unknown key may be meant for, such as `pulse` or `sp02`."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache

from resus.service.served import Served
from resus.tables import words
from resus.tables.mapping import headers
from resus.tables.settings import Settings

# Words of a label that do not point to one measurement.
_VAGUE = {"time", "since", "rate", "level", "score", "scale", "total", "patient", "visit", "status"}


def inputs_like(served: Served) -> Callable[[str], list[str]]:
    settings = Settings(**served.model.settings)
    other_names = {
        column.name: {
            *headers.header_keys(column, settings),
            *column.synonyms,
            words.header_key(column.label),
        }
        for column in served.inputs
    }

    @lru_cache(maxsize=1024)
    def like(key: str) -> list[str]:
        plain = words.header_key(key)
        exact = [name for name, others in other_names.items() if plain in others]
        telling = {word for word in plain.split("_") if len(word) > 3} - _VAGUE
        return exact or [
            name
            for name, others in other_names.items()
            if get_close_matches(plain, others, n=1, cutoff=0.72)
            or others.intersection(plain.split("_")) - _VAGUE
            or any(telling.intersection(other.split("_")) for other in others)
        ]

    return like
