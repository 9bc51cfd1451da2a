"""A pooled result as a report. The words are in `templates/pooling`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from resus.evaluate.pooling.gains import PooledGain
from resus.evaluate.pooling.measures import BySite
from resus.evaluate.pooling.result import PooledResult
from resus.evaluate.pooling.risks import PooledRisk
from resus.report import appendix, prose
from resus.report.blocks import Figure, Grid
from resus.report.cells import VERDICTS, Cell, Row, decimal, limits, percent, verdict_cell
from resus.report.compose import Document, document
from resus.report.policy.habits import habits_table
from resus.report.pooling.forest import MEASURES, forest_figure

_POLICIES = {"full": "the model's advice", "protocol": "the model's protocol"}
# Other summaries call it so.
_KEYS = {"recovery_gain": "good_neuro_gain"}


@dataclass(frozen=True)
class Subject:
    """A policy, a rule, a model or a score, as the report presents it."""

    # For a sentence: "the rule “ecpr”".
    words: str
    # What the names of its tables and figures start with.
    prefix: str
    found: PooledGain | PooledRisk
    sites: list[str]

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]

    @property
    def measures(self) -> dict[str, BySite]:
        return {name: one for name in MEASURES if (one := getattr(self.found, name, None))}

    def forest(self, measure: str) -> Figure:
        hollow = getattr(self.found, "too_small_alone", ()) if measure == "gain" else ()
        name, found = self.prefix + measure, self.measures[measure]
        return forest_figure(name, found, MEASURES[measure], self.sites, hollow)

    def habits(self) -> Grid | None:
        check = getattr(self.found, "habits", None)
        return habits_table(check, f"{self.prefix}habits") if check and check.slope else None

    def overall(self) -> Grid:
        rows: list[Row] = [
            [MEASURES[name].label, decimal(len(one.sites), 0), *_between(name, one)]
            for name, one in self.measures.items()
        ]
        headers = ["", "Sites", "All sites", "Spread between sites", "A new site"]
        return Grid(f"{self.prefix}overall", headers, rows)

    def by_site(self) -> Grid:
        measures = self.measures
        main = next(iter(measures.values()))
        weights = dict(zip(main.sites, main.weights, strict=True))
        rows: list[Row] = [
            [
                site,
                decimal(patients, 0),
                percent(weights.get(site, 0)),
                *(MEASURES[name].shown(one.sites.get(site)) for name, one in measures.items()),
            ]
            for site, patients in self.found.patients.items()
        ]
        headers = ["Site", "Patients", "Weight", *(MEASURES[name].label for name in measures)]
        return Grid(f"{self.prefix}by_site", headers, rows)


def pooled_report(title: str, result: PooledResult) -> Document:
    names = [site.name for site in result.sites]

    def numbered(kind: str, found: Mapping[str, PooledGain | PooledRisk]) -> Iterable[Subject]:
        for number, (name, one) in enumerate(found.items(), start=1):
            yield Subject(f"the {kind} “{name}”", f"{kind}_{number}_", one, names)

    gains = [
        Subject(words, "" if name == "full" else f"{name}_", result.policies[name], names)
        for name, words in _POLICIES.items()
        if name in result.policies
    ]
    gains += numbered("rule", result.rules)
    risks = [Subject("the model", "", result.risk, names)] if result.risk else []
    risks += numbered("score", result.scores)
    told = prose.report(
        "resus.report",
        "pooling/report.md",
        result=result,
        gains=gains,
        risks=risks,
        side_by_side=_side_by_side(gains, risks),
        sites=_sites(result),
    )
    return document(title, told, _key_figures(result, [*gains, *risks][0]), _summary(result))


def _between(name: str, found: BySite | None) -> list[Cell]:
    """The overall figure, the spread and the prediction interval."""
    measure = MEASURES[name]
    if found is None:
        return [measure.shown(None)] * 3
    spread = measure.shown(found.spread)
    unsigned = Cell(spread.text.replace("+", ""), spread.data)
    return [measure.shown(found.overall), unsigned, limits(found.prediction, measure.shown)]


def _side_by_side(gains: list[Subject], risks: list[Subject]) -> Grid:
    name, measure = ("gains", "gain") if gains else ("aurocs", "auroc")
    rows: list[Row] = [
        [
            one.title,
            *([VERDICTS[one.found.verdict]] if isinstance(one.found, PooledGain) else []),
            *_between(measure, one.measures.get(measure)),
        ]
        for one in gains or risks
    ]
    headers = [MEASURES[measure].label, "Spread between sites", "A new site"]
    return Grid(name, ["", *(["Verdict"] if gains else []), *headers], rows)


def _sites(result: PooledResult) -> Grid:
    rows: list[Row] = [
        [str(number), site.name, decimal(site.patients, 0), site.data_sha256[:12]]
        for number, site in enumerate(result.sites, start=1)
    ]
    return Grid("sites", ["No.", "Site", "Patients", "SHA-256 of its data"], rows)


def _key_figures(result: PooledResult, first: Subject) -> dict[str, Cell]:
    figures, name = {}, "auroc"
    if isinstance(first.found, PooledGain):
        figures["Verdict"] = verdict_cell(first.found.verdict)
        name = "gain"
    if found := first.measures.get(name):
        figures[MEASURES[name].label], _, figures["At a new site"] = _between(name, found)
    return figures | {f"Patients at {len(result.sites)} sites": decimal(result.patients, 0)}


def _summary(result: PooledResult) -> dict[str, Any]:
    policies = {name: _about(one) for name, one in result.policies.items()}
    return {
        "study": result.study,
        "command": "pool",
        "patients": result.patients,
        "simulated": result.sites[0].simulated,
        **({"model_id": result.model_id} if result.model_id else {}),
        **policies.pop("full", {}),
        **policies,
        **(_about(result.risk) if result.risk else {}),
        "rules": {name: _about(one) for name, one in result.rules.items()},
        "scores": {name: _about(one) for name, one in result.scores.items()},
        "not_pooled": result.not_pooled,
        "sites": [
            {"site": site.name, "patients": site.patients, "data_sha256": site.data_sha256}
            for site in result.sites
        ],
        "not_independent": [site.name for site in result.not_independent],
        "versions": appendix.versions(),
    }


def _about(found: PooledGain | PooledRisk) -> dict[str, Any]:
    measures = {_KEYS.get(n, n): getattr(found, n) for n in MEASURES if hasattr(found, n)}
    about = {name: one and one.overall for name, one in measures.items()}
    if isinstance(found, PooledGain):
        about |= {
            "verdict": found.verdict,
            "not_estimable_because": found.shortfall,
            "left_out": found.left_out,
            "habit_check": found.gain and found.habits,
        }
    about["between_sites"] = {
        name: {
            "spread": one.spread,
            "prediction_interval": one.prediction,
            "sites": one.sites,
            "weights": dict(zip(one.sites, one.weights, strict=True)),
        }
        for name, one in measures.items()
        if one
    }
    return about
