"""The table of places that ships with the package. scripts/build_places.py makes it."""

import bisect
import difflib
import functools
import gzip
from importlib.resources import files

from handrail_weather.geo.areas import lookup_key
from handrail_weather.geo.place import Place

_MIN_FAMOUS = 500_000
_MAX_SAME_AREA_KM = 60


def look_up(key: str, state: str | None = None) -> list[Place]:
    """Return the places with exactly this key, best known first."""
    places = starting_with(f"{key}\t")
    if state is None:
        return places
    in_state = [place for place in places if state in place.states]
    # `Mount Shasta, CA` is how people write the town, and not the mountain.
    towns = [place for place in in_state if place.population and lookup_key(place.label) == key]
    if not towns:
        return in_state
    # But `South Beach, FL` may well mean Miami's, and not the village 200 km from it.
    return towns + [
        place
        for place in in_state
        if place.fame >= _MIN_FAMOUS and not place.population
        if place.kilometres_to(towns[0].latitude, towns[0].longitude) > _MAX_SAME_AREA_KM
    ]


def starting_with(prefix: str) -> list[Place]:
    """Return the places whose key starts with `prefix`, best known first."""
    places = []
    for row in _rows_starting_with(prefix):
        _key, label, region, latitude, longitude, population, fame = row.split("\t")
        point = float(latitude), float(longitude)
        places.append(Place(*point, label, region, int(population), int(fame or population)))
    return sorted(places, key=lambda place: place.fame, reverse=True)


def similar_keys(key: str, state: str | None) -> list[str]:
    """Return the keys that look like this one. For speed, the first letter must be the same."""
    if not key:
        return []
    rows = _rows_starting_with(key[0])
    keys = {row.split("\t")[0] for row in rows if state is None or f"\t{state}\t" in row}
    return difflib.get_close_matches(key, keys, cutoff=0.8)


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
    """Load the sorted rows. They stay text until needed."""
    compressed = files("handrail_weather.geo").joinpath("places.tsv.gz").read_bytes()
    return gzip.decompress(compressed).decode().splitlines()
