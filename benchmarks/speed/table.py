"""The lines of the table, the file that keeps them, and their Markdown."""

import json
import os
import platform
import re
from dataclasses import asdict, dataclass
from pathlib import Path

HEADERS = ("Row", "Work", "resus", "Beside", "Ratio", "Goal", "Met")


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    beside: str = ""
    ratio: float | None = None
    goal: str = ""
    met: bool | None = None


def faster(work, ours, beside, ratio, goal):
    return Line(work, ours, beside, ratio, f"at least {goal}x as fast", ratio >= goal)


def longer(work, ours_s, beside, beside_s, goal):
    ratio, wanted = ours_s / beside_s, f"at most {goal}x the time"
    return Line(
        work, seconds(ours_s), f"{beside}: {seconds(beside_s)}", ratio, wanted, ratio <= goal
    )


def under(work, value, limit, unit):
    return Line(work, f"{figure(value)} {unit}", goal=f"under {limit} {unit}", met=value < limit)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def seconds(value):
    return f"{figure(value)} s"


def setting(scale, clock):
    """Results are shown together only if they were taken alike."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    hardware = (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory_gb:.0f} GB, Python {platform.python_version()}"
    )
    return {"hardware": hardware, "scale": scale, "clock": clock}


def append(results, setting, row, lines):
    results.parent.mkdir(parents=True, exist_ok=True)
    with results.open("a") as file:
        print(
            json.dumps({"setting": setting, "row": row, "lines": [*map(asdict, lines)]}), file=file
        )


def markdown(results, setting, order):
    records = map(json.loads, results.read_text().splitlines() if results.exists() else [])
    latest = {record["row"]: record["lines"] for record in records if record["setting"] == setting}
    is_full = setting["scale"] == 1 and setting["clock"] == "wall"
    cells = [HEADERS, ["---"] * len(HEADERS)]
    for row in order:
        for line in (Line(**fields) for fields in latest.get(row, [])):
            ratio = "" if line.ratio is None else f"{figure(line.ratio)}x"
            met = {True: "yes", False: "**no**", None: ""}[line.met]
            met = f"({met})" if met and not is_full else met
            cells.append([f"`{row}`", line.work, line.ours, line.beside, ratio, line.goal, met])
    clock = "Wall" if setting["clock"] == "wall" else "CPU"
    note = f"{setting['hardware']}. {clock} time, at scale {setting['scale']:g}."
    caveat = "" if is_full else " The goals are for wall time at scale 1, hence the brackets."
    return "\n".join([*(f"| {' | '.join(line)} |" for line in cells), "", note + caveat])
