"""The service as an ASGI application."""

from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from resus.model.model import Model
from resus.service import routes
from resus.service.audit.log import AuditLog
from resus.service.auth import Gate
from resus.service.faults import refusal
from resus.service.fhir import routes as fhir
from resus.service.fhir.assess import assessors
from resus.service.guard import Guard
from resus.service.hooks import routes as hooks
from resus.service.served import Served
from resus.service.settings import ServiceSettings


def build(models: Sequence[Model], settings: ServiceSettings, gate: Gate, log: AuditLog) -> FastAPI:
    served = [{name: Served(model, name) for name in model.policies} for model in models]
    full = [policies["full"] for policies in served]
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(
        title="resus",
        version=version("resus"),
        description=" ".join(f"{s.model.study}: model {s.identity}, {s.use}." for s in full),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Otherwise a variable in the environment would have it send traces to a collector.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _no_such_route},
    )
    for policies in served:
        routes.add_predict(app.router, policies, log)
    _add_status(app.router, [one for policies in served for one in policies.values()])
    for one in full:
        routes.add_override(app.router, one, log)
        routes.add_pages(app.router, one)
    from_charts = assessors(full, settings.fhir, log)
    for assessor in from_charts:
        fhir.add(app.router, assessor)
    hooks.add(app.router, from_charts, settings.fhir, log)

    app.add_middleware(Guard, gate=gate, origins=settings.origins)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=[routes.REQUEST_ID],
        )
    if gate.is_locked:
        document = app.openapi()
        schemes = {"bearer": {"type": "http", "scheme": "bearer"}}
        document.setdefault("components", {})["securitySchemes"] = schemes
        document["security"] = [{"bearer": []}]
    return app


def _add_status(router: APIRouter, served: Sequence[Served]) -> None:
    release = version("resus")

    @router.get("/health", operation_id="health", summary="200 once the models are loaded")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "version": release, "models": [one.about for one in served]}

    @router.get("/v1/models", operation_id="models", summary="Each model, its inputs and evidence")
    async def models() -> dict[str, Any]:
        return {"version": release, "models": [_in_full(one) for one in served]}

    @router.get("/", include_in_schema=False, response_class=HTMLResponse)
    async def index() -> str:
        return _index([one for one in served if one.policy == "full"])


def _in_full(served: Served) -> dict[str, Any]:
    fields = ("name", "label", "kind", "unit", "range", "loinc")
    return served.about | {
        "simulated": served.model.simulated,
        "verdict": served.model.policies[served.policy].verdict,
        "evidence": served.model.facts.get("evidence"),
        "inputs": [
            {field: getattr(column, field) for field in fields} | {"levels": list(column.levels)}
            for column in served.inputs
        ],
    }


def _index(served: Sequence[Served]) -> str:
    items = "".join(
        f"<li>{study}, model {one.identity}: <strong>{one.use}</strong>. "
        f'<a href="v1/{study}/page">Page</a>, <a href="v1/{study}/card">card</a></li>'
        for one in served
        for study in [escape(one.model.study)]
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>resus</title>'
        '<meta name="viewport" content="width=device-width"><meta name="color-scheme" '
        f'content="light dark"><h1>resus</h1><ul>{items}</ul><a href="openapi.json">OpenAPI</a>'
    )


async def _no_such_route(request: Request, error: Any) -> Response:
    remedy = f"{error.detail}. /openapi.json lists the routes of the models that are loaded."
    response = refusal("path", remedy, error.status_code).response(request.url.path)
    response.headers.update(error.headers or {})
    return response
