"""The offline page."""

import base64
import hashlib

from resus.model.model import Model
from resus.service.pages.bundle import bundle
from resus.service.pages.files import inlined, render
from resus.service.pages.views import VIEWS

SCORER = ("operations", "compute", "entries", "score")
_INTERFACE = ("model", "dom", "patient", "sheet", "controls")


def page_html(model: Model) -> str:
    """One file, which needs no network and is forbidden to use one."""
    view = VIEWS[model.study]
    script = inlined(*(f"scripts/{name}.js" for name in (*SCORER, *_INTERFACE, *view.scripts)))
    return render(
        f"{model.study}.html",
        title=view.title,
        method=model.method,
        simulated=model.simulated,
        model=bundle(model, view.policy, view.parts, view.facts(model)),
        style=inlined("styles/page.css", "styles/form.css", f"styles/{model.study}.css"),
        script=script,
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
