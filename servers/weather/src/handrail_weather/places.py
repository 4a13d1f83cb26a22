"""Place names as people type them, resolved from a table that ships with the package."""

import bisect
import difflib
import functools
import gzip
import math
import re
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import takewhile

from handrail_core import InvalidInputError, NotFoundError
from handrail_weather.areas import MARINE_AREAS, STATES, key_of, state_code, words_of

FAR_LARGER = 4
"""How many times the next one's population a town must have, to be the one that a name means."""
MOST_LISTED = 8

_CITY = 100_000  # people, for a name to mean the city rather than the state
_LONGEST_STATE_NAME = 4  # words
_EARTH_RADIUS = 6371  # km
_SAME_WEATHER = 30  # km
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)\s*°?\s*"
_COORDINATES = re.compile(rf"[(\[]?{_DEGREES}([NS]?)[,;\s]+{_DEGREES}([EW]?)[)\]]?", re.IGNORECASE)
_COUNTY = re.compile(r",[^,]+ (?:county|parish|borough)(?=,)", re.IGNORECASE)
_AROUND = re.compile(r"^(?:downtown|near|in|(?:the )?(?:city|town) of) | area$", re.IGNORECASE)
_ZIP_CODE = re.compile(r"(?<!\d)(\d{5})(?:[- ]?\d{4})?$")
_COUNTRY = re.compile(r"[\s,]+(u\.?s\.?a?\.?|united states( of america)?)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """A point, by the name that the reply will call it."""

    latitude: float
    longitude: float
    town: str = ""
    state: str = ""
    population: int = 0
    namesakes: tuple["Place", ...] = ()
    """The smaller towns of the same name that were passed over."""

    @property
    def coordinates(self) -> str:
        """As NWS wants them: four decimals at most, and no trailing zeros."""
        return ",".join(f"{round(n, 4) + 0.0:.7g}" for n in (self.latitude, self.longitude))

    @property
    def name(self) -> str:
        return f"{self.town}, {self.state}" if self.town else self.coordinates

    def kilometres_to(self, latitude: float, longitude: float) -> float:
        here, there = math.radians(self.latitude), math.radians(latitude)
        across = math.sin(math.radians(longitude - self.longitude) / 2) ** 2
        haversine = math.sin((there - here) / 2) ** 2 + math.cos(here) * math.cos(there) * across
        return 2 * _EARTH_RADIUS * math.asin(math.sqrt(haversine))


def locate(place: str | None, latitude: float | None, longitude: float | None) -> Place:
    """The one place that a tool's arguments mean."""
    if latitude is not None and longitude is not None and not place:
        return Place(latitude, longitude)
    if not place or latitude is not None or longitude is not None:
        raise InvalidInputError("give either place, or both latitude and longitude.")
    largest, *others = find(place)
    if others and largest.population <= FAR_LARGER * others[0].population:
        raise InvalidInputError(
            f"{place!r} could be: {listing([largest, *others])}.",
            "Continue with one's state, ZIP code or coordinates.",
        )
    return replace(largest, namesakes=tuple(others))


def listing(places: list[Place]) -> str:
    shown = [f"{place.name} ({place.coordinates})" for place in places[:MOST_LISTED]]
    rest = [f"and {len(places) - MOST_LISTED} more"] if len(places) > MOST_LISTED else []
    return "; ".join(shown + rest)


def find(text: str) -> list[Place]:
    """Every place that `text` could mean, the likeliest first. There is at least one."""
    text = _COUNTRY.sub("", text.strip())
    if pair := _COORDINATES.fullmatch(text.replace("\N{MINUS SIGN}", "-")):
        return [_at_coordinates(pair)]
    if zip_code := _ZIP_CODE.search(text):
        return _at_zip_code(zip_code[1], text[: zip_code.start()])

    if words_of(text) in map(words_of, MARINE_AREAS.values()) and "," not in text:
        raise InvalidInputError(
            f"{text!r} is a marine area.",
            "Give a point on the water or a town by it. For its alerts, pass state to get_alerts.",
        )

    readings = _readings(text) + _readings(_AROUND.sub("", _COUNTY.sub("", text)))
    found = next(filter(None, (_named(key, state) for key, state in readings)), [])
    if (state := state_code(text)) and not (found and found[0].population >= _CITY):
        raise InvalidInputError(
            f"{STATES[state]} is a state or territory.",
            "Name a town with its state. For the whole state's alerts, pass state to get_alerts.",
        )
    if not found:
        raise NotFoundError(f"no US place is named {text!r}.", _hint(*readings[0]))
    # Whoever writes `Yosemite` or `Kona` alone hardly means the hamlets in Kentucky.
    is_hamlet_alone = not found[0].population and key_of(found[0].town) == key_of(text)
    return found + _with_longer_names(found[0]) if is_hamlet_alone else found


def _with_longer_names(hamlet: Place) -> list[Place]:
    """The towns elsewhere whose names hold this one as whole words."""
    whole = re.compile(rf"\b{re.escape(hamlet.town)}\b")
    rows = [row for row in _table() if hamlet.town in row and whole.search(row)]
    return [
        town
        for town in dict.fromkeys(_largest_first(rows))
        if town.population and hamlet.kilometres_to(town.latitude, town.longitude) > _SAME_WEATHER
    ]


def within(place: str, state: str) -> str:
    """A place and a state as one text, unless the place already says where it is."""
    named = _readings(place)[0][1]
    is_placed = _ZIP_CODE.search(place) or (named and named == state_code(state))
    return place if is_placed else f"{place}, {state}"


def _at_coordinates(pair: re.Match[str]) -> Place:
    latitude, longitude = (
        -abs(float(degrees)) if side.upper() in ("S", "W") else float(degrees)
        for degrees, side in (pair.group(1, 2), pair.group(3, 4))
    )
    if abs(latitude) > 90 or abs(longitude) > 180:  # noqa: PLR2004
        raise InvalidInputError(f"{pair[0]!r} is not on Earth.", "The latitude comes first.")
    return Place(latitude, longitude)


def _at_zip_code(code: str, before: str) -> list[Place]:
    """What stands before the code must agree with it: other countries have five digits too."""
    if not (found := _named(code)):
        raise NotFoundError(f"no US ZIP code is {code}.", "Give the town and its state.")
    key, state = _readings(before)[0]
    states = {state or state_code(before)} - {None} or {town.state for town in _named(key)}
    is_label = key in ("", "zip", "zipcode") or key.endswith(key_of(found[0].town))
    if found[0].state in states or (is_label and not state):
        return found
    raise InvalidInputError(
        f"the ZIP code {code} is in {found[0].name}, which {before.strip(' ,')!r} does not name.",
        "Give the code alone, or a US town and its state.",
    )


def complete(start: str) -> list[str]:
    """The names of the largest towns that begin this way."""
    key = key_of(start)
    towns = _largest_first(_rows(key)) if key[:1].isalpha() else []
    return list(dict.fromkeys(town.name for town in towns))[:MOST_LISTED]


def _readings(text: str) -> list[tuple[str, str | None]]:
    """Ways to read a text as a town and a state, the likeliest first. Commas are optional."""
    words = words_of(text)
    splits = range(max(1, len(words) - _LONGEST_STATE_NAME), len(words))
    pairs = [(key_of(" ".join(words[:at])), state_code(" ".join(words[at:]))) for at in splits]
    return [*(pair for pair in pairs if pair[1]), (key_of(text), None)]


def _hint(key: str, state: str | None) -> str:
    if key.isdigit():
        return "A ZIP code has five digits, with any leading zeros."
    near = [row for row in _rows(key[:1] or "\t") if state is None or f"\t{state}\t" in row]
    close = difflib.get_close_matches(key, {row.partition("\t")[0] for row in near}, cutoff=0.8)
    if guesses := [place for other in close for place in _named(other, state)] + _named(key):
        return f"Did you mean: {listing(guesses)}?"
    return "Give a nearby US town with its state, a ZIP code, or latitude and longitude."


def _named(key: str, state: str | None = None) -> list[Place]:
    return [place for place in _largest_first(_rows(f"{key}\t")) if state in (None, place.state)]


def _largest_first(rows: list[str]) -> list[Place]:
    places = [
        Place(float(latitude), float(longitude), town, state, int(population))
        for _, town, state, latitude, longitude, population in (row.split("\t") for row in rows)
    ]
    return sorted(places, key=lambda place: -place.population)


def _rows(start: str) -> list[str]:
    table = _table()
    following = (table[at] for at in range(bisect.bisect_left(table, start), len(table)))
    return list(takewhile(lambda row: row.startswith(start), following))


@functools.cache
def _table() -> list[str]:
    """Sorted rows, made by scripts/build_places.py. Only those that are asked for get parsed."""
    packed = files("handrail_weather").joinpath("places.tsv.gz").read_bytes()
    return gzip.decompress(packed).decode().splitlines()
