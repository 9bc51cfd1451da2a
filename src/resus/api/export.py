"""The offline page and the printable card of a saved model."""

import os
from pathlib import Path

from resus import atomic
from resus.model import store
from resus.service.pages import card_html, page_html

PAGE, CARD = "index.html", "card.html"


def export(
    run: str | os.PathLike[str], out: str | os.PathLike[str], *, force: bool = False
) -> Path:
    """Write `index.html` and `card.html` into the folder `out`. Returns the page."""
    model = store.load(Path(run))
    with atomic.new_folder(Path(out), force=force, holds=(PAGE, CARD)) as folder:
        (folder / PAGE).write_text(page_html(model), encoding="utf-8")
        (folder / CARD).write_text(card_html(model), encoding="utf-8")
    return Path(out) / PAGE
