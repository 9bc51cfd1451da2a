"""One patient's resources, checked to be that patient's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Generic, TypeVar

from resus.service.faults import Fault, RequestError, parse, refusal
from resus.service.fhir import paging, resources
from resus.service.fhir.resources import Bundle, Encounter, Observation, Patient, instant

MAX_RESOURCES = 20_000
VOID = ("cancelled", "entered-in-error")
_EARLIEST = datetime.min.replace(tzinfo=UTC)

Resource = TypeVar("Resource", Patient, Observation, Encounter)


@dataclass(frozen=True)
class Found(Generic[Resource]):
    resource: Resource
    # Where it stands in the request.
    place: str
    full_url: str | None = None

    @property
    def reference(self) -> str | None:
        resource = self.resource
        return f"{resource.resource_type}/{resource.id}" if resource.id else self.full_url


@dataclass(frozen=True)
class Chart:
    patient: Found[Patient]
    encounter: Found[Encounter] | None
    # Each once, in its latest version.
    observations: list[Found[Observation]]
    # Where they are only the newest page of a search, the time of its oldest.
    page_start: datetime | None = None

    @property
    def patient_id(self) -> str:
        return self.patient.resource.id or str(self.patient.full_url)

    def age_years(self, at: datetime) -> int | None:
        """Where the birth date lacks a day or month, this is the youngest possible age."""
        written = self.patient.resource.birth_date
        if written is None:
            return None
        born = tuple(int(part) for part in written.split("-"))
        try:
            date(*(*born, 1, 1)[:3])
        except ValueError:
            raise refusal(f"{self.patient.place}.birthDate", "There is no such date.") from None
        month = born[1] if len(born) > 1 else 12
        day = born[2] if len(born) > 2 else 31
        years = at.year - born[0]
        return years - 1 if (at.month, at.day) < (month, day) else years

    def may_lack(self, since: datetime) -> bool:
        """Whether readings from that time on could be on a page that was not sent."""
        return self.page_start is not None and self.page_start >= since


def from_bundle(document: object) -> Chart:
    patients, encounters, observations, page = _contents(document, "Bundle")
    if len(patients) != 1:
        raise refusal("Bundle.entry", f"It has {len(patients)} Patients. Send exactly one.")
    if len(encounters) > 1:
        raise refusal("Bundle.entry", "It has several Encounters. Send only the present one.")
    return _checked(patients[0], next(iter(encounters), None), observations, page)


def from_parts(
    patient: Found[Patient], encounter: Found[Encounter] | None, bundle: object, place: str
) -> Chart:
    _, _, observations, page = _contents(bundle or {"resourceType": "Bundle"}, place)
    return _checked(patient, encounter, observations, page)


def time_of(found: Found[Observation]) -> datetime | None:
    """When it was measured, or when its collection ended."""
    one = found.resource
    for field, written in (
        ("effectiveDateTime", one.effective_date_time),
        ("effectiveInstant", one.effective_instant),
        ("effectivePeriod.end", one.effective_period.end),
        ("effectivePeriod.start", one.effective_period.start),
    ):
        if written is not None:
            return instant(written, f"{found.place}.{field}")
    return None


def _contents(
    document: object, place: str
) -> tuple[
    list[Found[Patient]],
    list[Found[Encounter]],
    list[Found[Observation]],
    datetime | None,
]:
    bundle = parse(Bundle, document, place)
    if len(bundle.entry) > MAX_RESOURCES:
        raise refusal(f"{place}.entry", f"Send at most {MAX_RESOURCES:,} resources.", 413)
    for position, entry in enumerate(bundle.entry):
        kind, where = entry.resource.get("resourceType"), f"{place}.entry[{position}].resource"
        if entry.resource and (not isinstance(kind, str) or kind == "Bundle"):
            raise refusal(f"{where}.resourceType", "Give each entry one resource, not a Bundle.")
        if kind == "OperationOutcome":
            issues = parse(resources.OperationOutcome, entry.resource, where).issue
            if any(issue.severity in ("error", "fatal") for issue in issues):
                raise refusal(where, "The search failed, so readings may be lacking.", 412)
    observations = _each(Observation, bundle, place)
    page = None
    if any(paging.other_pages(bundle)):
        # Servers differ on which end of a period they sort by.
        moments = [one for one in observations if not one.resource.effective_period.start]
        times = [time for one in moments or observations if (time := time_of(one))]
        page = paging.start_of_newest(bundle, times, place)
    return _each(Patient, bundle, place), _each(Encounter, bundle, place), observations, page


def _each(shape: type[Resource], bundle: Bundle, place: str) -> list[Found[Resource]]:
    return [
        Found(parse(shape, entry.resource, where), where, entry.full_url)
        for position, entry in enumerate(bundle.entry)
        if entry.resource.get("resourceType") == shape.__name__
        for where in [f"{place}.entry[{position}].resource"]
    ]


def _checked(
    patient: Found[Patient],
    encounter: Found[Encounter] | None,
    observations: Sequence[Found[Observation]],
    page: datetime | None,
) -> Chart:
    """One resource of somebody else's puts all in doubt, so the request is refused."""
    if patient.reference is None:
        raise refusal(f"{patient.place}.id", "Give the Patient an id, or its entry a fullUrl.")
    latest = _latest_versions(observations)
    subjects = {
        one.place: one.resource.subject for one in latest if one.resource.status not in VOID
    }
    if encounter:
        subjects[encounter.place] = encounter.resource.subject
    strangers = [
        Fault(f"{place}.subject", "It does not refer to this Patient. Send one patient's data.")
        for place, subject in subjects.items()
        if not _refers_to(patient, subject.reference)
    ]
    if strangers:
        raise RequestError(*strangers)
    return Chart(patient, encounter, latest, page)


def _refers_to(patient: Found[Patient], reference: str) -> bool:
    current = re.sub(r"/_history/[^/]*$", "", reference)
    if current in (patient.reference, patient.full_url):
        return True
    # The same id on another server is another patient.
    server_is_known = (patient.full_url or "").startswith("http")
    return not server_is_known and current.endswith(f"/{patient.reference}")


def _latest_versions(observations: Sequence[Found[Observation]]) -> list[Found[Observation]]:
    def lateness(one: Found[Observation]) -> tuple[datetime, bool, bool]:
        status = one.resource.status
        updated = instant(one.resource.meta.last_updated, f"{one.place}.meta.lastUpdated")
        return updated or _EARLIEST, status in VOID, status in ("amended", "corrected")

    # Of two that share an id and differ, with no sign of which is later, both are kept.
    versions: dict[object, Found[Observation]] = {}
    for one in sorted(observations, key=lateness):
        same = versions.get(one.reference or one.place)
        distinct = same and lateness(same) == lateness(one) and same.resource != one.resource
        versions[one.place if distinct else one.reference or one.place] = one
    return list(versions.values())
