"""What nurses and crews write after a vital sign, as in "88 RA", "94% on 2L" and "38.5 oral".

Only remarks that leave the number as it is are listed. "12 bagged" is no rate of the patient's own,
and so stays unread. The lists are model-labelled.
"""

import re
from typing import NamedTuple

SATURATION, ON_OXYGEN = "spo2", "on_oxygen"

_AIR = r"r[./]?a|o/?a|(?:room )?air"
_SUPPLY = (
    r"(?:0?\.\d*[1-9]|[1-9]\d?(?:\.\d+)?) ?(?:l|lpm|l/min|l/m|lit(?:er|re)s?)(?:nc|np)?|"
    r"(?:2[2-9]|[3-9]\d|100) ?% (?:fio2|o2|oxygen|venturi)|o2|oxygen|nc|n/c|np|nrb|nrbm|nrm|hfnc|"
    r"(?:nasal )?(?:cannulae?|prongs|specs)|(?:face |simple )?mask|venturi|non.?rebreather"
)
_PRESSURE = (
    r"p|palp|palpated|palpation|doppler|manual|nibp|sitting|lying|supine|standing|"
    r"(?:l|r|lt|rt|left|right) arm"
)
_BY_COLUMN = {
    SATURATION: f"{_AIR}|{_SUPPLY}",
    "temp_c": r"oral|orally|po|rectal|rectally|pr|axillary|axilla|ax|tympanic|tymp|ear|temporal|"
    r"forehead|core|bladder",
    "heart_rate": r"reg|regular|irreg|irregular|irr|af|afib|sinus|sr|nsr|paced|radial|apical|"
    r"strong|bounding|weak|thready",
    "resp_rate": r"reg|regular|irreg|irregular|shallow|deep|(?:un|non-?)?labou?red",
    "sbp_mmhg": _PRESSURE,
    "dbp_mmhg": _PRESSURE,
}
_BETWEEN = r"[ ,;/@()-]{0,3}(?:(?:on|via|by|with|and) )?"


def _some_of(listed: str) -> str:
    return rf"(?:{_BETWEEN}(?:{listed})\b\.?){{1,4}}\)?"


OF_PRESSURE = _some_of(_PRESSURE)
_REMARKED = {
    column: re.compile(
        rf"(?P<reading>.{{0,30}}?\d(?: ?(?:%|°? ?[cf]|bpm|/min|mm ?hg))?)(?<!\d(?=[.,]?\d))"
        rf"(?P<remarks>{_some_of(listed)})"
    )
    for column, listed in _BY_COLUMN.items()
}
_AIR_AND_OXYGEN = [re.compile(rf"(?<![a-z])(?:{listed})\b") for listed in (_AIR, _SUPPLY)]


class Remarked(NamedTuple):
    reading: str
    # What a saturation's remark says of oxygen.
    on_oxygen: bool | None = None


def split(word: str, column: str) -> Remarked:
    """A cell in lower case. One with no remark that is known, or with two at odds, stays whole."""
    found = _REMARKED[column].fullmatch(word) if column in _REMARKED else None
    if found is None:
        return Remarked(word)
    if column != SATURATION:
        return Remarked(found["reading"])
    on_air, on_oxygen = (bool(said.search(found["remarks"])) for said in _AIR_AND_OXYGEN)
    return Remarked(word) if on_air and on_oxygen else Remarked(found["reading"], on_oxygen)
