"""The states, territories and marine areas by which NWS groups its alerts."""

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
    "USA": "US", "All": "US", "National": "US", "Nationwide": "US",
}
_ABBREVIATIONS = {
    "saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt", "point": "pt",
    "north": "n", "south": "s", "east": "e", "west": "w", "mountain": "mtn", "mountains": "mtns",
    "np": "nationalpark", "natl": "national", "the": "", "and": "",
}
# fmt: on
WHOLE_COUNTRY = "US"
AREAS = STATES | MARINE_AREAS | {WHOLE_COUNTRY: "United States"}

_ACCENT_CATEGORIES = ("Mn", "Lm")  # Unicode's combining marks and modifier letters.
_APOSTROPHES = re.compile("['\N{RIGHT SINGLE QUOTATION MARK}]")
_WORD = re.compile(r"[^\W_]+")


def split_words(name: str) -> list[str]:
    """Return the words of a name in lower case, without accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(
        char for char in decomposed if unicodedata.category(char) not in _ACCENT_CATEGORIES
    )
    return _WORD.findall(_APOSTROPHES.sub("", unaccented))


def lookup_key(name: str) -> str:
    """Return the key under which a name is looked up, so that its spellings all match.

    `St. Paul` and `saint paul` have the same key, and so do `La Salle` and `LaSalle`.
    """
    return "".join(_ABBREVIATIONS.get(word, word) for word in split_words(name))


_CODE_BY_KEY = {
    **{lookup_key(code): code for code in AREAS},
    **{lookup_key(name): code for code, name in AREAS.items()},
    **{lookup_key(name): code for name, code in _OTHER_NAMES.items()},
}


def state_code(text: str) -> str | None:
    """Return the code of the state or territory that `text` names, or None if it names none."""
    code = _CODE_BY_KEY.get(lookup_key(text))
    return code if code in STATES else None


def area_code(text: str) -> str:
    """Return the code of the state or marine area that `text` names, or raise InvalidInputError."""
    code = _CODE_BY_KEY.get(lookup_key(text))
    if code is None:
        raise InvalidInputError(
            f"{text[:80]!r} is not a US state or a marine area.",
            f"{suggest(text, AREAS.values())} For a town, pass place.",
        )
    return code


def complete(prefix: str) -> list[str]:
    """Return the codes of the areas whose code or name starts with `prefix`."""
    prefix = prefix.strip().lower()
    return [
        code
        for code, name in AREAS.items()
        if code.lower().startswith(prefix) or name.lower().startswith(prefix)
    ]
