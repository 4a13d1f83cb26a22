"""Extract the facts that a forecast gives only in its sentences, such as gusts and snowfall.

NWS generates those sentences from a small vocabulary, so patterns can read them. The extracted
facts take a third of the tokens, and can be converted to metric units.
"""

import re
from dataclasses import dataclass

from handrail_weather.nws.models import Period
from handrail_weather.units import Measure

_MAX_TIMING_SENTENCE_CHARS = 80

_TIME_OF_DAY = re.compile(r"\d[ap]m\b|\bnoon\b|\bmidnight\b")
_GUST = re.compile(r"gusts as high as (?P<mph>\d+) mph")
_SKY = re.compile(r"\. (?P<sky>(?:Mostly |Partly )?(?:sunny|clear|cloudy))\b", re.IGNORECASE)
# A later sentence such as "Some of the storms could be severe."
_DANGER = re.compile(r"(?<=\. )[^.\d]*\b(?:severe|could (?:be|produce))\b[^.\d]*(?=\.)")
# For example, "wind chill values as low as 4" or "temperatures falling to around 41".
_TEMPERATURE = re.compile(r"(values as (?:low|high) as|falling to|rising to)(?: around)? (-?\d+)")
# For example, "New snow accumulation of less than one inch possible."
_AMOUNT = re.compile(
    r"(?:New|Total \w+) (?P<kind>[a-z ]+?) (?:amounts|accumulation) (?P<quantity>.+?) inch"
)
_NUMBER_WORDS = {"tenth": 0.1, "three quarters": 0.75, "quarter": 0.25, "half": 0.5, "one": 1}
_NUMBER = re.compile(r"\d*\.?\d+|\b(?:" + "|".join(_NUMBER_WORDS) + r")\b")
_QUALIFIERS = {"less than": "under", "in excess of": "over", "more than": "over"}


@dataclass(frozen=True)
class Amount:
    """A forecast amount of precipitation, such as "snow, under 1 inch"."""

    kind: str
    qualifier: str
    """`under`, `over`, or empty."""
    measure: Measure


def summary(period: Period) -> str:
    """Return a short description of the period's weather, followed by any warning of danger.

    The first sentence of the detailed forecast is used if it is short and says when the weather
    changes. Otherwise NWS's own short forecast is used.
    """
    text = period.detailed_forecast
    first_sentence = text.split(". ")[0].removesuffix(".")
    if _TIME_OF_DAY.search(first_sentence) and len(first_sentence) <= _MAX_TIMING_SENTENCE_CHARS:
        sentences = [first_sentence]
        if match := _SKY.search(text):
            sentences.append(match["sky"])
    else:
        sentences = [period.short_forecast]
    return ". ".join(sentences + _DANGER.findall(text))


def gust(period: Period) -> Measure | None:
    """Return the period's top gust, from its own field or else from its text."""
    if period.wind_gust:
        return period.wind_gust
    if match := _GUST.search(period.detailed_forecast):
        return Measure.single(int(match["mph"]), "mph")
    return None


def other_temperatures(period: Period) -> list[tuple[str, Measure]]:
    """Return the temperatures other than the high or low, each with a label: `falling to`."""
    temperatures = []
    for words, degrees in _TEMPERATURE.findall(period.detailed_forecast):
        label = words.replace("values", "feels")
        temperatures.append((label, Measure.single(int(degrees), "degF")))
    return temperatures


def amounts(period: Period) -> list[Amount]:
    """Return the amounts of rain, snow and ice that the period's text mentions."""
    found = []
    for sentence in period.detailed_forecast.split(". "):
        if match := _AMOUNT.match(sentence):
            kind = match["kind"].replace("rainfall", "rain")
            quantity = match["quantity"]
            found.append(Amount(kind, _qualifier(quantity), _inches(quantity)))
    return found


def _qualifier(quantity: str) -> str:
    """Return `under` or `over` if the quantity is only a limit, and otherwise ""."""
    for words, qualifier in _QUALIFIERS.items():
        if words in quantity:
            return qualifier
    return ""


def _inches(quantity: str) -> Measure:
    """Read a quantity such as `of 1 to 3` or `between a tenth and quarter of an` as inches."""
    numbers = [_NUMBER_WORDS.get(word) or float(word) for word in _NUMBER.findall(quantity)]
    if not numbers:  # "Around an inch" has no number in it.
        return Measure.single(1, "in")
    return Measure(min(numbers), max(numbers), "in")
