"""A Bundle in, a RiskAssessment out."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response

from resus.service import schemas
from resus.service.faults import FHIR_JSON, json_object, refusal
from resus.service.fhir import wording
from resus.service.fhir.assess import Assessment, Assessor
from resus.service.fhir.chart import from_bundle
from resus.service.fhir.resources import Bundle, Encounter, Observation, Patient, instant
from resus.service.guard import read_body
from resus.service.routes import REQUEST_ID

RISK_PROBABILITY = "http://terminology.hl7.org/CodeSystem/risk-probability"
_EXTENSION_TYPES = {bool: "valueBoolean", float: "valueDecimal", str: "valueCode"}


def add(router: APIRouter, assessor: Assessor) -> None:
    study, is_stay = assessor.served.model.study, bool(assessor.served.model.time_column)

    @router.post(
        f"/v1/{study}/fhir",
        operation_id=f"{study}_fhir",
        summary="A RiskAssessment from a Bundle of one Patient and their Observations",
        response_class=Response,
        **schemas.operation(_bundle_schema(), media=FHIR_JSON),
    )
    async def assess(
        request: Request,
        at: Annotated[str | None, Query(description="The time to assess. Default: now.")] = None,
        icu_entry: Annotated[
            str | None, Query(description="Default: the Encounter's.", include_in_schema=is_stay)
        ] = None,
    ) -> Response:
        chart = from_bundle(json_object(await read_body(request)))
        as_of, entry = _moment(at, "at"), _moment(icu_entry, "icu_entry")
        assessment = await assessor.assess(chart, "fhir", as_of, entry)
        headers = {REQUEST_ID: assessment.request_id}
        return JSONResponse(risk_assessment(assessment), 200, headers, FHIR_JSON)


def risk_assessment(assessment: Assessment) -> dict[str, Any]:
    """A patient who was not scored has the status `cancelled`, and no `prediction`."""
    served, chart, answer = assessment.served, assessment.chart, assessment.prediction
    headline = f"{wording.headline(assessment)[0]} ({served.use})"
    is_ok = answer["status"] == "ok"
    basis = dict.fromkeys(name for one in assessment.case.basis for name in one.references)
    encounter = chart.encounter and chart.encounter.reference
    fields = ("status", *served.model.policies[served.policy].advice)
    resource = {
        "resourceType": "RiskAssessment",
        "id": assessment.request_id,
        "meta": {"tag": [_coding("use", served.use.replace(" ", "-"), served.use)]},
        "extension": [
            {"url": f"urn:resus:answer:{name}", _EXTENSION_TYPES[type(answer[name])]: answer[name]}
            for name in fields
            if answer[name] is not None
        ],
        "status": "cancelled" if answer["status"] == "not_scored" else "final",
        "method": {"coding": [_coding("model", served.identity, f"resus {served.model.study}")]},
        "code": {"text": headline},
        "subject": {"reference": chart.patient.reference},
        "encounter": encounter and {"reference": encounter},
        "occurrenceDateTime": assessment.at.astimezone(UTC).isoformat(timespec="seconds"),
        "basis": [{"reference": name} for name in basis],
        "prediction": [_prediction(assessment, headline)] if is_ok and "risk" in answer else [],
        "mitigation": headline if is_ok and "risk" not in answer else None,
        "note": [{"text": paragraph} for paragraph in wording.details(assessment)],
    }
    return {key: value for key, value in resource.items() if value}


def _prediction(assessment: Assessment, rationale: str) -> dict[str, Any]:
    """R4 defines `probabilityDecimal` as a percentage. No patient is ever coded as low risk."""
    answer = assessment.prediction
    high = {"coding": [{"system": RISK_PROBABILITY, "code": "high"}]}
    return {
        "outcome": {"text": "Needs critical care"},
        "probabilityDecimal": round(100 * answer["risk"], 6),
        **({"qualitativeRisk": high} if answer["alert"] else {}),
        "rationale": rationale,
    }


def _coding(system: str, code: str, display: str) -> dict[str, str]:
    return {"system": f"urn:resus:{system}", "code": code, "display": display}


def _moment(written: str | None, name: str) -> datetime | None:
    # A plus sign that was not escaped in the query arrives as a space.
    moment = instant(written and written.replace(" ", "+"), name)
    if written is not None and moment is None:
        raise refusal(name, "Give a time of day and its zone, such as 2020-04-03T14:05:00Z.")
    return moment


def _bundle_schema() -> schemas.Schema:
    schema = schemas.of_shape(Bundle)
    read = [schemas.of_shape(shape) for shape in (Patient, Observation, Encounter)]
    schema["properties"]["entry"]["items"]["properties"]["resource"] = {
        "anyOf": [*read, schemas.ANY_OBJECT]
    }
    return schema
