"""Saved models behind HTTP."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import TypeAlias

from resus.api.export import review_date
from resus.api.run import RunLike
from resus.api.saved import model_of
from resus.errors import InputError
from resus.model import store
from resus.model.model import Model
from resus.service import server, settings
from resus.service.app import build
from resus.service.audit.log import AuditLog
from resus.service.auth import Gate
from resus.tables.files import encoding

File: TypeAlias = str | os.PathLike[str]


def serve(
    *runs: RunLike | Sequence[RunLike],
    host: str = "127.0.0.1",
    port: int = 8000,
    config: File | None = None,
    token_file: File | None = None,
    audit: File | None = None,
    review_by: date | str | None = None,
) -> None:
    """Answer HTTP requests with saved models, until interrupted.

    Parameters
    ----------
    *runs : Run, or the path of its folder
        At most one for each study.
    host : str
    port : int
        0 takes any port that is free.
    config : path, optional
        The service's settings.
    token_file : path, optional
        It holds the bearer token, which otherwise comes from the variable `RESUS_TOKEN`.
    audit : path, optional
        The audit log to keep, which `resus.audit` reads.
    review_by : date or "YYYY-MM-DD", optional
        After that day every patient is `not_scored`. It overrides the one in `config`.

    Returns
    -------
    None

    Examples
    --------
    >>> import resus
    >>> resus.serve("run", port=8000, audit="audit.db")  # doctest: +SKIP
    """
    chosen = settings.ServiceSettings() if config is None else settings.read(Path(config))
    if review_by is not None:
        chosen = chosen.model_copy(update={"review_by": review_date(review_by)})
    # It still starts, since a caller learns more from a refusal than from no answer.
    if chosen.review_by and chosen.review_by < date.today():
        logging.getLogger("resus").warning(
            f"The review date, {chosen.review_by}, has passed, so no patient will get advice."
        )
    gate = Gate(_token(token_file), chosen)
    server.check_exposure(host, gate, chosen.tls)
    listed = [[run] if isinstance(run, str | os.PathLike | Model) else run for run in runs]
    models = _one_per_study([run for group in listed for run in group])
    with closing(AuditLog(None if audit is None else Path(audit))) as log:
        app = build(models, chosen, gate, log)
        for model in models:
            logging.getLogger("resus").info(
                f"{model.study}: model {store.identity(model)}, {model.use()}"
            )
        server.run(app, host, port, chosen.tls)


def _token(file: File | None) -> str | None:
    if file is None:
        return os.environ.get("RESUS_TOKEN", "").strip() or None
    try:
        # Windows PowerShell's `>` writes UTF-16.
        with Path(file).open("rb") as content:
            codec = encoding.detect(content).codec
        return Path(file).read_text(encoding=codec, errors="replace").strip()
    except OSError as error:
        raise InputError(f"Could not read {file}: {error.strerror}.") from None


def _one_per_study(runs: Sequence[RunLike]) -> list[Model]:
    if not runs:
        raise InputError("Give at least one folder that `resus fit --out` wrote.")
    models = [model_of(run) for run in runs]
    studies = [model.study for model in models]
    for position, study in enumerate(studies):
        if (first := studies.index(study)) != position:
            raise InputError(
                f"Runs {first + 1} and {position + 1} are both {study} models, and a service has "
                "one for each study. Serve the second on another --port."
            )
    return models
