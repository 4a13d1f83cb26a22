"""Turn a place as people type it into coordinates, using a table that ships with the package."""

import bisect
import difflib
import functools
import gzip
import math
import re
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import NamedTuple

from handrail_core import InvalidInputError, NotFoundError
from handrail_weather.geo.areas import MARINE_AREAS, STATES, lookup_key, split_words, state_code

MAX_LISTED = 8
"""The number of places that an error, a note or a completion lists."""

# Of several towns with one name, the largest is taken only if it is this many times larger.
_MIN_POPULATION_RATIO = 4
# A name such as `New York` means the city, not the state, if the city is at least this large.
_MIN_CITY_POPULATION = 100_000
_MAX_STATE_NAME_WORDS = 4
_SAME_WEATHER_KM = 30
_EARTH_RADIUS_KM = 6371
_MAX_LATITUDE = 90
_MAX_LONGITUDE = 180

_DEGREES = r"[-+]?\d{1,3}(?:\.\d+)?"
# For example, `41.98,-91.67` or `(41.98° N, 91.67° W)`.
_COORDINATES = re.compile(
    rf"[(\[]?(?P<latitude>{_DEGREES})\s*°?\s*(?P<north_south>[NS]?)[,;\s]+"
    rf"(?P<longitude>{_DEGREES})\s*°?\s*(?P<east_west>[EW]?)[)\]]?",
    re.IGNORECASE,
)
_ZIP_CODE = re.compile(r"(?<!\d)(?P<code>\d{5})(?:[- ]?\d{4})?$")
_COUNTY = re.compile(r",[^,]+ (?:county|parish|borough)(?=,)", re.IGNORECASE)
_FILLER = re.compile(r"^(?:downtown|near|in|(?:the )?(?:city|town) of) | area$", re.IGNORECASE)
_COUNTRY = re.compile(r"[\s,]+(u\.?s\.?a?\.?|united states( of america)?)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """A point on the map. It has a town and a state if it was found in the table."""

    latitude: float
    longitude: float
    town: str = ""
    state: str = ""
    population: int = 0
    """Zero for a ZIP code, and for a hamlet whose population is unknown."""
    namesakes: tuple["Place", ...] = ()
    """The smaller towns with the same name, which were not chosen."""

    @property
    def coordinates(self) -> str:
        """`latitude,longitude` as NWS requires: at most four decimals, and no trailing zeros."""
        return f"{_format_degrees(self.latitude)},{_format_degrees(self.longitude)}"

    @property
    def name(self) -> str:
        """`Town, ST`, or the coordinates if the place has no town."""
        return f"{self.town}, {self.state}" if self.town else self.coordinates

    def kilometres_to(self, latitude: float, longitude: float) -> float:
        """Return the distance to another point, by the haversine formula."""
        from_latitude = math.radians(self.latitude)
        to_latitude = math.radians(latitude)
        north_south = math.sin((to_latitude - from_latitude) / 2) ** 2
        east_west = math.sin(math.radians(longitude - self.longitude) / 2) ** 2
        haversine = north_south + math.cos(from_latitude) * math.cos(to_latitude) * east_west
        return 2 * _EARTH_RADIUS_KM * math.asin(math.sqrt(haversine))


class _TownQuery(NamedTuple):
    """One way to read a text: a town's lookup key, and its state's code if the text has one."""

    key: str
    state: str | None


def locate(place: str | None, latitude: float | None, longitude: float | None) -> Place:
    """Return the one place that a tool's arguments mean. Raise an error if they are ambiguous."""
    if latitude is not None and longitude is not None and not place:
        return Place(latitude, longitude)
    if not place or latitude is not None or longitude is not None:
        raise InvalidInputError("give either place, or both latitude and longitude.")
    largest, *others = find(place)
    if others and largest.population <= _MIN_POPULATION_RATIO * others[0].population:
        raise InvalidInputError(
            f"{place!r} could be: {_list_places([largest, *others])}.",
            "Repeat the call with the state, ZIP code or coordinates of the one you mean.",
        )
    return replace(largest, namesakes=tuple(others))


def find(text: str) -> list[Place]:
    """Return every place that `text` could mean, most likely first. Raise an error if none."""
    text = _COUNTRY.sub("", text.strip())
    if match := _COORDINATES.fullmatch(text.replace("\N{MINUS SIGN}", "-")):
        return [_place_at_coordinates(match)]
    if match := _ZIP_CODE.search(text):
        return _find_by_zip_code(match["code"], text_before=text[: match.start()])
    if _is_marine_area(text):
        raise InvalidInputError(
            f"{text!r} is a marine area.",
            "Give a point on the water or a town by it. For its alerts, pass state to get_alerts.",
        )
    return _find_by_name(text)


def with_state(place: str, state: str) -> str:
    """Append a state to a place's name, unless the name already has that state or a ZIP code."""
    own_state = _town_queries(place)[0].state
    if _ZIP_CODE.search(place) or (own_state and own_state == state_code(state)):
        return place
    return f"{place}, {state}"


def complete(prefix: str) -> list[str]:
    """Return the names of the largest towns that start with `prefix`."""
    key = lookup_key(prefix)
    if not key[:1].isalpha():
        return []
    towns = _parse_largest_first(_rows_starting_with(key))
    unique_names = list(dict.fromkeys(town.name for town in towns))
    return unique_names[:MAX_LISTED]


def _place_at_coordinates(match: re.Match[str]) -> Place:
    """Return the place for a match of `_COORDINATES`. South and west are negative."""
    latitude = float(match["latitude"])
    longitude = float(match["longitude"])
    if match["north_south"].upper() == "S":
        latitude = -abs(latitude)
    if match["east_west"].upper() == "W":
        longitude = -abs(longitude)
    if abs(latitude) > _MAX_LATITUDE or abs(longitude) > _MAX_LONGITUDE:
        raise InvalidInputError(f"{match.group()!r} is not on Earth.", "The latitude comes first.")
    return Place(latitude, longitude)


def _find_by_zip_code(code: str, text_before: str) -> list[Place]:
    """Return the places with this ZIP code, after checking the text that came before it."""
    places = _look_up(code)
    if not places:
        raise NotFoundError(f"no US ZIP code is {code}.", "Give the town and its state.")
    # Other countries have five-digit codes too, so `Berlin 10115` must not find New York.
    if not _agrees_with(text_before, places[0]):
        raise InvalidInputError(
            f"the ZIP code {code} is in {places[0].name},"
            f" which {text_before.strip(' ,')!r} does not name.",
            "Give the code alone, or a US town and its state.",
        )
    return places


def _agrees_with(text: str, zip_place: Place) -> bool:
    """Return whether the text before a ZIP code fits the place that has the code."""
    key, state = _town_queries(text)[0]
    if state:
        return state == zip_place.state
    if key in ("", "zip", "zipcode") or key.endswith(lookup_key(zip_place.town)):
        return True
    if state := state_code(text):
        return state == zip_place.state
    return any(town.state == zip_place.state for town in _look_up(key))


def _is_marine_area(text: str) -> bool:
    """Return whether the text is a name such as `Lake Erie`. `Lake, Michigan` is a town."""
    words = split_words(text)
    return "," not in text and any(words == split_words(name) for name in MARINE_AREAS.values())


def _find_by_name(text: str) -> list[Place]:
    """Return the towns that a name could mean, most likely first. Raise an error if none."""
    simplified = _FILLER.sub("", _COUNTY.sub("", text))
    queries = _town_queries(text) + _town_queries(simplified)
    towns: list[Place] = []
    for query in queries:
        towns = _look_up(query.key, query.state)
        if towns:
            break

    state = state_code(text)
    is_large_city = bool(towns) and towns[0].population >= _MIN_CITY_POPULATION
    if state and not is_large_city:
        raise InvalidInputError(
            f"{STATES[state]} is a state or territory.",
            "Name a town with its state. For the whole state's alerts, pass state to get_alerts.",
        )
    if not towns:
        raise NotFoundError(f"no US place is named {text!r}.", _not_found_hint(queries[0]))

    # Someone who writes only `Yosemite` or `Kona` is unlikely to mean the hamlets in Kentucky.
    largest = towns[0]
    if largest.population == 0 and lookup_key(largest.town) == lookup_key(text):
        return towns + _towns_with_longer_name(largest)
    return towns


def _towns_with_longer_name(hamlet: Place) -> list[Place]:
    """Return the distant towns whose name contains the hamlet's: `Kailua-Kona` for `Kona`."""
    whole_words = re.compile(rf"\b{re.escape(hamlet.town)}\b")
    # The plain `in` test comes first because it is much faster than the pattern.
    rows = [row for row in _table_rows() if hamlet.town in row and whole_words.search(row)]
    unique_towns = dict.fromkeys(_parse_largest_first(rows))
    return [
        town
        for town in unique_towns
        if town.population > 0
        and hamlet.kilometres_to(town.latitude, town.longitude) > _SAME_WEATHER_KM
    ]


def _town_queries(text: str) -> list[_TownQuery]:
    """Return the ways to split a text into a town and a state, most likely first.

    People often leave out the comma, so the last few words are each tried as the start of the
    state. The final query takes the whole text as a town.
    """
    words = split_words(text)
    queries = []
    for state_start in range(max(1, len(words) - _MAX_STATE_NAME_WORDS), len(words)):
        town = " ".join(words[:state_start])
        state = state_code(" ".join(words[state_start:]))
        if state:
            queries.append(_TownQuery(lookup_key(town), state))
    queries.append(_TownQuery(lookup_key(text), None))
    return queries


def _not_found_hint(query: _TownQuery) -> str:
    """Return advice for a name that was not found: similar names, or that name in other states."""
    if query.key.isdigit():
        return "A ZIP code has five digits, with any leading zeros."
    guesses = []
    for key in _similar_keys(query):
        guesses += _look_up(key, query.state)
    guesses += _look_up(query.key)
    if guesses:
        return f"Did you mean: {_list_places(guesses)}?"
    return "Give a nearby US town with its state, a ZIP code, or latitude and longitude."


def _similar_keys(query: _TownQuery) -> list[str]:
    """Return the keys that look like the query's. For speed, the first letter must be the same."""
    if not query.key:
        return []
    rows = _rows_starting_with(query.key[0])
    if query.state:
        rows = [row for row in rows if f"\t{query.state}\t" in row]
    keys = {row.split("\t")[0] for row in rows}
    return difflib.get_close_matches(query.key, keys, cutoff=0.8)


def _list_places(places: list[Place]) -> str:
    """List the first few places with their coordinates, for an error message."""
    entries = [f"{place.name} ({place.coordinates})" for place in places[:MAX_LISTED]]
    if len(places) > MAX_LISTED:
        entries.append(f"and {len(places) - MAX_LISTED} more")
    return "; ".join(entries)


def _format_degrees(degrees: float) -> str:
    """Format a latitude or longitude with at most four decimals."""
    rounded = round(degrees, 4) + 0.0  # Adding zero turns -0.0 into 0.0.
    return f"{rounded:.7g}"


def _look_up(key: str, state: str | None = None) -> list[Place]:
    """Return the places with exactly this key, largest first. `state` limits them to one state."""
    places = _parse_largest_first(_rows_starting_with(f"{key}\t"))
    return [place for place in places if state is None or place.state == state]


def _parse_largest_first(rows: list[str]) -> list[Place]:
    """Parse rows of the table into places, and sort them by population."""
    places = []
    for row in rows:
        _key, town, state, latitude, longitude, population = row.split("\t")
        places.append(Place(float(latitude), float(longitude), town, state, int(population)))
    return sorted(places, key=lambda place: place.population, reverse=True)


def _rows_starting_with(prefix: str) -> list[str]:
    """Return the rows of the table that start with `prefix`, found by binary search."""
    rows = _table_rows()
    start = bisect.bisect_left(rows, prefix)
    end = start
    while end < len(rows) and rows[end].startswith(prefix):
        end += 1
    return rows[start:end]


@functools.cache
def _table_rows() -> list[str]:
    """Load the sorted rows that scripts/build_places.py made. They stay text until needed."""
    compressed = files("handrail_weather.geo").joinpath("places.tsv.gz").read_bytes()
    return gzip.decompress(compressed).decode().splitlines()
