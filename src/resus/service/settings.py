"""What the service's `--config` file may hold."""

from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import Field

from resus.errors import InputError
from resus.tables import toml
from resus.tables.settings import SettingsSection, parse

LocalCode = Annotated[str, Field(pattern=r"^[^|\s]+\|\S.*$")]
Origin = Annotated[str, Field(pattern=r"^https?://[^/\s*]+$")]


class Client(SettingsSection):
    issuer: str = Field(min_length=1, description="The `iss` of its tokens")
    keys: Path = Field(description="A file with its public keys, as a JWK Set")


class Tls(SettingsSection):
    certificate: Path
    key: Path


class FhirSettings(SettingsSection):
    fresh_min: float = Field(60, gt=0, description="Triage leaves out an older vital sign")
    codes: dict[str, tuple[LocalCode, ...]] = Field(
        {}, description="By column, your own `system|code` of an Observation"
    )
    answers: dict[str, dict[str, tuple[LocalCode, ...]]] = Field(
        {}, description="By column and level, your own `system|code` of a coded value"
    )
    icu_locations: tuple[str, ...] = Field(
        (), description="References such as `Location/icu`. Hours count from arrival at the first"
    )
    silent: bool = Field(
        False, description="CDS Hooks calls are scored and logged, and get no card"
    )
    quiet_min: float = Field(
        60, ge=0, description="For this long, an unchanged alert to the same user is only `info`"
    )


class ServiceSettings(SettingsSection):
    base_url: str | None = Field(
        None, pattern=r"^https?://\S+$", description="As clients call it. A JWT's `aud` starts so"
    )
    clients: tuple[Client, ...] = ()
    origins: tuple[Origin, ...] = Field((), description="Web pages that may call the service")
    tls: Tls | None = None
    review_by: date | None = Field(None, description="No model advises after this day")
    fhir: FhirSettings = Field(default_factory=FhirSettings)


def read(path: Path) -> ServiceSettings:
    """Files that it names are looked for beside it."""
    values = toml.read(path, if_absent="Check the path after --config.")
    settings = parse(ServiceSettings, values, str(path))
    if settings.clients and not settings.base_url:
        raise InputError(f"{path}: [[clients]] needs base_url, to check whom a token is meant for.")
    folder, tls = path.parent, settings.tls
    located = {
        "clients": tuple(Client(issuer=c.issuer, keys=folder / c.keys) for c in settings.clients),
        "tls": tls and Tls(certificate=folder / tls.certificate, key=folder / tls.key),
    }
    return settings.model_copy(update=located)
