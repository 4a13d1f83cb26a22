"""The facts that a period gives only in its sentences: timing, gusts, feel and amounts.

NWS generates those sentences from a small vocabulary. Reading the numbers out takes a third of
the tokens, and lets them be shown in metric units.
"""

import re
from dataclasses import dataclass

from handrail_weather.models import Period
from handrail_weather.units import Measure

_BRIEF = 80
_TIME = re.compile(r"\d[ap]m\b|\bnoon\b|\bmidnight\b")
_GUST = re.compile(r"gusts as high as (\d+) mph")
_FEEL = re.compile(r"(?:Wind chill|Heat index) values as (?:low|high) as (-?\d+)")
_AMOUNT = re.compile(r"(?:New|Total \w+) ([a-z ]+?) (?:amounts|accumulation) (.+?) inch")
_FRACTIONS = {"tenth": 0.1, "three quarters": 0.75, "quarter": 0.25, "half": 0.5, "one": 1}
_NUMBER = re.compile(r"\d*\.?\d+|\b(?:" + "|".join(_FRACTIONS) + r")\b")
_BOUNDS = {"less than": "under ", "in excess of": "over ", "more than": "over "}


@dataclass(frozen=True)
class Amount:
    """Such as `snow`, `under `, 1 inch."""

    of: str
    bound: str
    measure: Measure


def conditions(period: Period) -> str:
    """The short wording, or the sentence that says at what time things change, if it is brief."""
    first = period.detailed_forecast.partition(". ")[0].removesuffix(".")
    return first if _TIME.search(first) and len(first) <= _BRIEF else period.short_forecast


def gust(period: Period) -> Measure | None:
    return period.wind_gust or _find(_GUST, period, "mph")


def feels_like(period: Period) -> Measure | None:
    return _find(_FEEL, period, "degF")


def amounts(period: Period) -> list[Amount]:
    found = []
    for sentence in period.detailed_forecast.split(". "):
        if said := _AMOUNT.match(sentence):
            numbers = [_FRACTIONS.get(word) or float(word) for word in _NUMBER.findall(said[2])]
            numbers = numbers or [1]  # "around an inch"
            bound = next((ours for words, ours in _BOUNDS.items() if words in said[2]), "")
            measure = Measure(min(numbers), max(numbers), "in")
            found.append(Amount(said[1].replace("rainfall", "rain"), bound, measure))
    return found


def _find(pattern: re.Pattern[str], period: Period, unit: str) -> Measure | None:
    found = pattern.search(period.detailed_forecast)
    return Measure(int(found[1]), int(found[1]), unit) if found else None
