"""Turn a place as people type it into coordinates. Start reading at `locate`."""

import re
from dataclasses import replace
from typing import NamedTuple

from handrail_core import InvalidInputError, NotFoundError
from handrail_weather.geo import table
from handrail_weather.geo.areas import MARINE_AREAS, STATES, lookup_key, split_words, state_code
from handrail_weather.geo.place import MAX_LISTED, Place

# Of several places with one name, the first is taken only if it is this many times better known.
_MIN_FAME_RATIO = 4
# A name such as `New York` means the city, not the state, if the city is at least this well known.
_MIN_CITY_FAME = 100_000
_MAX_SMALL_PLACE_FAME = 25_000
_MAX_STATE_NAME_WORDS = 4
_MAX_NEARBY_KM = 80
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
# Words that people add to a name, each with what is tried in its place.
_SIMPLIFICATIONS = (
    (r",[^,]+ (county|parish|borough)(?=,)", ""),
    (r"^(downtown|near|in|(the )?(city|town|top|summit) of) ", ""),
    (r"\b((international|intl)\b\.?( airport)?|(national|regional|municipal) airport)", "airport"),
    (r" area$", ""),
    (r"(?<!national) park$", " national park"),
)
_COUNTRY = re.compile(r"[\s,]+(u\.?s\.?a?\.?|united states( of america)?)\W*$", re.IGNORECASE)


class _TownQuery(NamedTuple):
    """One way to read a text: a town's lookup key, and its state's code if the text has one."""

    key: str
    state: str | None


def locate(place: str | None, latitude: float | None, longitude: float | None) -> Place:
    """Return the one place that a tool's arguments mean. Raise an error if they are ambiguous."""
    if latitude is not None and longitude is not None:
        return Place(latitude, longitude, label=(place or "").strip())
    if not place or latitude is not None or longitude is not None:
        raise InvalidInputError("give either place, or both latitude and longitude.")

    candidates = find(place)
    best, *others = candidates
    rivals = [other for other in others if not other.is_abroad]
    if best.is_abroad:
        raise _abroad_error(best, rivals)
    if rivals and best.fame <= _MIN_FAME_RATIO * rivals[0].fame:
        raise InvalidInputError(
            f"{place!r} could be: {_list_places(candidates)}.",
            "Repeat the call with the state, ZIP code or coordinates of the one you mean.",
        )
    return replace(best, namesakes=tuple(others))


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
    """Return the names of the best-known places that start with `prefix`."""
    key = lookup_key(prefix)
    if not key[:1].isalpha():
        return []
    names = [place.name for place in table.starting_with(key) if not place.is_abroad]
    return list(dict.fromkeys(names))[:MAX_LISTED]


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
    places = table.look_up(code)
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
        return state == zip_place.region
    if key in ("", "zip", "zipcode") or key.endswith(lookup_key(zip_place.label)):
        return True
    if state := state_code(text):
        return state == zip_place.region
    return any(town.region == zip_place.region for town in table.look_up(key))


def _is_marine_area(text: str) -> bool:
    """Return whether the text is a name such as `Lake Erie`. `Lake, Michigan` is a town."""
    words = split_words(text)
    return "," not in text and any(words == split_words(name) for name in MARINE_AREAS.values())


def _find_by_name(text: str) -> list[Place]:
    """Return the places that a name could mean, most likely first. Raise an error if none."""
    simplified = text
    for pattern, replacement in _SIMPLIFICATIONS:
        simplified = re.sub(pattern, replacement, simplified, flags=re.IGNORECASE)
    places = (
        _look_up(text)
        or _look_up(simplified)
        or _look_up_by_surroundings(text)
        or _look_up_by_surroundings(simplified)
    )

    state = state_code(text)
    if state and not any(place.fame >= _MIN_CITY_FAME and place.states for place in places):
        raise InvalidInputError(
            f"{STATES[state]} is a state or territory.",
            "Name a town with its state. For the whole state's alerts, pass state to get_alerts.",
        )
    if not places:
        _refuse_if_abroad(text)
        raise _not_found_error(text)
    return places


def _look_up(text: str) -> list[Place]:
    """Return the places that have this name, which may end in a state."""
    for key, state in _town_queries(text):
        if places := table.look_up(key, state):
            if state is None and places[0].fame < _MAX_SMALL_PLACE_FAME:
                places[0] = replace(places[0], is_doubtful=True)
            return places
    return []


def _look_up_by_surroundings(text: str) -> list[Place]:
    """Read a name followed by where it is: `Fenway Park, Boston` or `Old Faithful Yellowstone`.

    Both must be well known. Small places are so many that any two words would find a pair.
    """
    words = split_words(text)
    for split in reversed(range(1, len(words))):
        named = table.look_up(lookup_key(" ".join(words[:split])))
        for around in _look_up(" ".join(words[split:]))[:1]:
            places = [
                place
                for place in named
                if min(place.fame, around.fame) >= _MAX_SMALL_PLACE_FAME
                and place.kilometres_to(around.latitude, around.longitude) < _MAX_NEARBY_KM
            ]
            if places:
                return places
    return []


def _town_queries(text: str) -> list[_TownQuery]:
    """Return the ways to split a text into a town and a state, most likely first.

    People often leave out the comma, so the last few words are each tried as the start of the
    state. The final query takes the whole text as a name.
    """
    words = split_words(text)
    whole = _TownQuery(lookup_key(text), None)
    queries = []
    for state_start in range(max(1, len(words) - _MAX_STATE_NAME_WORDS), len(words)):
        state = state_code(" ".join(words[state_start:]))
        if state:
            queries.append(_TownQuery(lookup_key(" ".join(words[:state_start])), state))
    # `Lake Washington` is a name as it stands, but `Lake, Washington` is a town and its state.
    is_a_name = any(place.label.lower() == text.lower() for place in table.look_up(whole.key))
    return [whole] if is_a_name else [*queries, whole]


def _refuse_if_abroad(text: str) -> None:
    """Raise an error for a name followed by a place abroad: `Paris France` or `Whistler, BC`."""
    if _town_queries(text)[0].state:
        return
    name, comma, where = text.partition(",")
    if not comma:
        name, _, where = text.rpartition(" ")
    namesakes = table.look_up(lookup_key(name))
    meant = [place for place in namesakes if lookup_key(place.region) == lookup_key(where)]
    if comma:  # Then either part is enough, if it is best known as a place abroad.
        meant += table.look_up(lookup_key(where))[:1] + namesakes[:1]
    for place in meant:
        if place.is_abroad:
            raise _abroad_error(place, [other for other in namesakes if other.states])


def _not_found_error(text: str) -> NotFoundError:
    """Return the error for a name that is not in the table, with what it may have meant."""
    hint = "Give latitude and longitude, or a nearby US town with its state."
    query = _town_queries(text)[0]
    guesses = []
    for key in table.similar_keys(query.key, query.state):
        guesses += table.look_up(key, query.state)
    guesses += table.look_up(query.key)
    if query.key.isdigit():
        hint = "A ZIP code has five digits, with any leading zeros."
    elif guesses:
        hint = f"Did you mean: {_list_places(guesses)}? If not, give latitude and longitude."
    return NotFoundError(f"no US place in the table is named {text!r}.", hint)


def _abroad_error(place: Place, us_namesakes: list[Place]) -> NotFoundError:
    """Return the error for a name that is best known as a place in another country."""
    hint = "If you meant a US place, give latitude and longitude."
    if us_namesakes:
        hint = f"For a US place of that name, add its state: {_list_places(us_namesakes)}."
    return NotFoundError(f"{place.name} is outside the United States, and not covered.", hint)


def _list_places(places: list[Place]) -> str:
    """List the first few places with their coordinates, for an error message."""
    entries = [
        f"{place.name} ({'not covered' if place.is_abroad else place.coordinates})"
        for place in places[:MAX_LISTED]
    ]
    if len(places) > MAX_LISTED:
        entries.append(f"and {len(places) - MAX_LISTED} more")
    return "; ".join(entries)
