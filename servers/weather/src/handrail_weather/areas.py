"""The states, territories and marine areas by which NWS files its alerts."""

import re
import unicodedata

from handrail_core import InvalidInputError
from handrail_core.errors import suggest

# fmt: off
STATES = {
    "AL": "Alabama", "AK": "Alaska", "AZ": "Arizona", "AR": "Arkansas", "CA": "California",
    "CO": "Colorado", "CT": "Connecticut", "DE": "Delaware", "FL": "Florida", "GA": "Georgia",
    "HI": "Hawaii", "ID": "Idaho", "IL": "Illinois", "IN": "Indiana", "IA": "Iowa", "KS": "Kansas",
    "KY": "Kentucky", "LA": "Louisiana", "ME": "Maine", "MD": "Maryland", "MA": "Massachusetts",
    "MI": "Michigan", "MN": "Minnesota", "MS": "Mississippi", "MO": "Missouri", "MT": "Montana",
    "NE": "Nebraska", "NV": "Nevada", "NH": "New Hampshire", "NJ": "New Jersey",
    "NM": "New Mexico", "NY": "New York", "NC": "North Carolina", "ND": "North Dakota",
    "OH": "Ohio", "OK": "Oklahoma", "OR": "Oregon", "PA": "Pennsylvania", "RI": "Rhode Island",
    "SC": "South Carolina", "SD": "South Dakota", "TN": "Tennessee", "TX": "Texas", "UT": "Utah",
    "VT": "Vermont", "VA": "Virginia", "WA": "Washington", "WV": "West Virginia",
    "WI": "Wisconsin", "WY": "Wyoming", "DC": "District of Columbia", "PR": "Puerto Rico",
    "VI": "Virgin Islands", "GU": "Guam", "AS": "American Samoa", "PW": "Palau",
    "MP": "Northern Mariana Islands", "FM": "Micronesia", "MH": "Marshall Islands",
}
MARINE_AREAS = {
    "AN": "North Atlantic", "AM": "South Atlantic and Caribbean", "GM": "Gulf of Mexico",
    "PZ": "Pacific coast", "PK": "Alaskan waters", "PH": "Hawaiian waters", "PM": "Mariana waters",
    "PS": "Samoan waters", "LS": "Lake Superior", "LM": "Lake Michigan", "LH": "Lake Huron",
    "LC": "Lake St. Clair", "LE": "Lake Erie", "LO": "Lake Ontario", "SL": "St. Lawrence River",
}
_OTHER_NAMES = {
    "Ala": "AL", "Ariz": "AZ", "Ark": "AR", "Calif": "CA", "Colo": "CO", "Conn": "CT", "Del": "DE",
    "Fla": "FL", "Ill": "IL", "Ind": "IN", "Kan": "KS", "Mass": "MA", "Mich": "MI", "Minn": "MN",
    "Miss": "MS", "Mont": "MT", "Neb": "NE", "Nev": "NV", "Okla": "OK", "Ore": "OR", "Penn": "PA",
    "Tenn": "TN", "Tex": "TX", "Wash": "WA", "W Va": "WV", "Wis": "WI", "Wyo": "WY",
    "Washington DC": "DC", "Washington State": "WA", "New York State": "NY",
    "US Virgin Islands": "VI", "USVI": "VI", "Gulf of America": "GM", "Caribbean": "AM",
}
_SHORT_WORDS = {
    "saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt", "point": "pt",
    "north": "n", "south": "s", "east": "e", "west": "w",
}
# fmt: on
AREAS = STATES | MARINE_AREAS


def words_of(text: str) -> list[str]:
    """A name's words, free of case, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(char for char in letters if unicodedata.category(char) not in ("Mn", "Lm"))
    return re.findall(r"[^\W_]+", re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", bare))


def key_of(text: str) -> str:
    """One spelling for `St. Paul` and `saint paul`, or for `La Salle` and `LaSalle`."""
    return "".join(_SHORT_WORDS.get(word, word) for word in words_of(text))


_CODES = {key_of(name): code for code in AREAS for name in (code, AREAS[code])} | {
    key_of(name): code for name, code in _OTHER_NAMES.items()
}


def state_code(text: str) -> str | None:
    code = _CODES.get(key_of(text))
    return code if code in STATES else None


def area_code(text: str) -> str:
    """The code of a state or a marine area, from its code or its name."""
    if code := _CODES.get(key_of(text)):
        return code
    hint = f"{suggest(text, AREAS.values())} For a town, pass place."
    raise InvalidInputError(f"{text[:80]!r} is not a US state or a marine area.", hint)


def complete(start: str) -> list[str]:
    """The codes of the areas whose code or name begins this way."""
    start = start.strip().lower()
    return [
        code
        for code, name in AREAS.items()
        if code.lower().startswith(start) or name.lower().startswith(start)
    ]
