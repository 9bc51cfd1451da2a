"""Refusing a request. A fault names the field, and never repeats a patient's value."""

from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.responses import JSONResponse

FHIR_JSON = "application/fhir+json"
MOST_FAULTS = 50
# In any one value.
MAX_CHARACTERS = 2000
_ISSUE_TYPES = {401: "login", 403: "forbidden", 404: "not-found", 413: "too-long", 421: "forbidden"}

Shape = TypeVar("Shape", bound=BaseModel)


class Fault(NamedTuple):
    field: str
    message: str


class RequestError(Exception):
    def __init__(self, *faults: Fault, status: int = 422) -> None:
        super().__init__(*faults)
        self.faults, self.status = faults[:MOST_FAULTS], status

    def response(self, path: str) -> JSONResponse:
        """An OperationOutcome for a FHIR client, and plain JSON for any other."""
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else None
        if not path.endswith("/fhir"):
            detail = [fault._asdict() for fault in self.faults]
            return JSONResponse({"detail": detail}, self.status, headers)
        code = _ISSUE_TYPES.get(self.status, "invalid" if self.status < 500 else "exception")
        issues = [
            {"severity": "error", "code": code, "diagnostics": message, "expression": [field]}
            for field, message in self.faults
        ]
        outcome = {"resourceType": "OperationOutcome", "issue": issues}
        return JSONResponse(outcome, self.status, headers, FHIR_JSON)


def refusal(field: str, message: str, status: int = 422) -> RequestError:
    return RequestError(Fault(field, message), status=status)


def json_object(body: bytes) -> dict[str, Any]:
    try:
        document = from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise refusal("body", f"It is not JSON in UTF-8: {error}.", 400) from None
    if not isinstance(document, dict):
        raise refusal("body", "Send a JSON object.")
    return document


def parse(shape: type[Shape], document: Any, place: str = "") -> Shape:
    """The document in that shape, or every fault in it."""
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        faults = [
            Fault(_path(place, fault["loc"]), f"{fault['msg']}.")
            for fault in error.errors(include_input=False, include_url=False)
        ]
        raise RequestError(*faults) from None


def _path(place: str, steps: tuple[int | str, ...]) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return (place + path).removeprefix(".") or "body"
