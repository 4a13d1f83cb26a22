"""Shorten a forecast's sentences without losing anything that they say.

NWS generates most sentences from a small vocabulary. A clause that matches one of the patterns
here from start to end becomes a number, which is shorter and can be converted to metric units.
Every other clause is kept word for word.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail_weather.nws.models import Period
from handrail_weather.units import Measure

_NUMBER_WORDS = {"tenth": 0.1, "three quarters": 0.75, "quarter": 0.25, "half": 0.5, "one": 1}
_NUMBER = re.compile(r"\d*\.?\d+|" + "|".join(_NUMBER_WORDS))

# These three only repeat a field of the period.
_HIGH_OR_LOW = re.compile(r"(a )?(high|low)s? ((near|around) -?\d+|in the (lower|mid|upper) \d+s)")
_WIND = re.compile(r"((north|south|east|west)\w* )+winds? (around |\d+ to )?\d+ mph")
_CHANCE = re.compile(r"chance of precipitation is \d+%")

_GUST = re.compile(r"gusts as high as (?P<mph>\d+) mph")
# For example, "wind chill values as low as 4" or "temperatures rising to around 41 overnight".
_TEMPERATURE = re.compile(
    r"(wind chill values|heat index values|temperatures)"
    r" (?P<label>as low as|as high as|falling to|rising to)"
    r" (around )?(?P<degrees>-?\d+)(?P<when>[a-z ]*)"
)
# For example, "new snow accumulation of less than one inch possible".
_AMOUNT = re.compile(
    r"new (?P<kind>[a-z ]+?) (amounts|accumulation of) (?P<limit>less than |in excess of )?"
    rf"(between |around |a )*(?P<low>{_NUMBER.pattern})"
    rf"( (to|and) (?P<high>{_NUMBER.pattern}))?( of)?( an)? inch(es)? possible"
)
_LIMITS = {"less than ": " under", "in excess of ": " over"}


class Temperature(NamedTuple):
    """A temperature other than the high or low, such as "falling to 41 in the afternoon"."""

    label: str
    measure: Measure
    when: str


class Amount(NamedTuple):
    """An amount of precipitation, with a label such as `rain` or `snow under`."""

    label: str
    measure: Measure


@dataclass
class Wording:
    """All that a period's sentences add to its fields."""

    sentences: list[str] = field(default_factory=list)
    gust: Measure | None = None
    temperatures: list[Temperature] = field(default_factory=list)
    amounts: list[Amount] = field(default_factory=list)


def read(period: Period) -> Wording:
    """Split a period's detailed forecast into numbers, and the words that are left."""
    wording = Wording()
    for sentence in re.split(r"\.(?:\s+|$)", period.detailed_forecast.strip()):
        kept = []
        for clause in sentence.split(", with "):
            text = clause.lower()
            if match := _GUST.fullmatch(text):
                wording.gust = Measure.single(int(match["mph"]), "mph")
            elif match := _TEMPERATURE.fullmatch(text):
                wording.temperatures.append(_temperature(match))
            elif match := _AMOUNT.fullmatch(text):
                wording.amounts.append(_amount(match))
            elif text and not _repeats_a_field(text, period):
                kept.append(clause)
        if kept:
            wording.sentences.append(", with ".join(kept))
    return wording


def _repeats_a_field(text: str, period: Period) -> bool:
    """Return whether a clause says only what one of the period's fields says."""
    fields = {_HIGH_OR_LOW: period.temperature, _WIND: period.wind_speed, _CHANCE: period.chance}
    return any(value and pattern.fullmatch(text) for pattern, value in fields.items())


def _temperature(match: re.Match[str]) -> Temperature:
    """Return the temperature in a match of `_TEMPERATURE`."""
    label = match["label"]
    if label.startswith("as "):
        label = f"feels {label}"
    return Temperature(label, Measure.single(int(match["degrees"]), "degF"), match["when"])


def _amount(match: re.Match[str]) -> Amount:
    """Return the amount in a match of `_AMOUNT`."""
    label = match["kind"].replace("rainfall", "rain") + _LIMITS.get(match["limit"], "")
    words = (match["low"], match["high"] or match["low"])
    low, high = (_NUMBER_WORDS.get(word) or float(word) for word in words)
    return Amount(label, Measure(low, high, "in"))
