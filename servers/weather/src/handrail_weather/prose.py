"""The facts that a period gives only in its sentences: timing, dangers, gusts, feel, amounts.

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
_SKY = re.compile(r"\. ((?:Mostly |Partly )?(?:sunny|clear|cloudy))\b", re.IGNORECASE)
_DANGER = re.compile(r"(?<=\. )[^.\d]*\b(?:severe|could (?:be|produce))\b[^.\d]*(?=\.)")
_TEMPERATURE = re.compile(r"(values as (?:low|high) as|falling to|rising to)(?: around)? (-?\d+)")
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
    """The short wording or, if brief, the sentence that says when things change; and any danger."""
    text = period.detailed_forecast
    first = text.partition(". ")[0].removesuffix(".")
    is_timed = _TIME.search(first) and len(first) <= _BRIEF
    said = [first, *_SKY.findall(text)[:1]] if is_timed else [period.short_forecast]
    return ". ".join([*said, *_DANGER.findall(text)])


def gust(period: Period) -> Measure | None:
    found = _GUST.search(period.detailed_forecast)
    return period.wind_gust or (found and Measure(int(found[1]), int(found[1]), "mph"))


def temperatures(period: Period) -> list[tuple[str, Measure]]:
    """Those beside the high or the low: `falling to` 41, `feels as low as` 4."""
    return [
        (words.replace("values", "feels"), Measure(int(degrees), int(degrees), "degF"))
        for words, degrees in _TEMPERATURE.findall(period.detailed_forecast)
    ]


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
