"""Render the forecaster's discussion, either whole or one section of it."""

import re
from datetime import datetime

from handrail_core import NotFoundError, inert
from handrail_weather.geo.place import Place
from handrail_weather.nws.models import Point, Product
from handrail_weather.render import phrases

# A section starts with a heading such as `.NEAR TERM /THROUGH TONIGHT/...`.
_HEADING = re.compile(r"^\.(?P<title>[A-Za-z][^\n]*?)\.\.\.", re.MULTILINE)
# A line of `&&` ends a section together with its subsections, and `$$` ends the bulletin.
_SECTION_END = re.compile(r"^\s*(?:&&|\$\$)\s*$", re.MULTILINE)
# The first three lines are routing codes, such as `000`, `FXUS63 KDTX 091100` and `AFDDTX`.
_ROUTING_HEADER = re.compile(r"\A\s*\d{3}\s*\n[A-Z]{4}\d\d .*\n\w+\s*\n")


def render_discussion(
    place: Place, point: Point, product: Product, section: str, now: datetime
) -> str:
    """Return the discussion under a title. If `section` is given, return only that section."""
    sections = _SECTION_END.split(_ROUTING_HEADER.sub("", product.product_text))
    if _simplify(section):
        sections = _sections_titled(sections, section)
    if not sections:
        titles = inert("; ".join(_HEADING.findall(product.product_text)))
        raise NotFoundError(f"the discussion has no section {section!r}.", f"It has: {titles}.")

    issued = product.issuance_time.astimezone(point.zone)
    title = (
        f"Forecast discussion for {phrases.place_name(place, point)},"
        f" issued {phrases.date_time_and_zone(issued)}, {phrases.age(now - issued)} ago."
    )
    body = phrases.bulletin_lines("\n".join(sections))
    return "\n".join([title, *phrases.place_notes(place), *body])


def _sections_titled(sections: list[str], wanted: str) -> list[str]:
    """Return each section that has `wanted` in a heading, from that heading to its end."""
    found = []
    for section in sections:
        for heading in _HEADING.finditer(section):
            if _simplify(wanted) in _simplify(heading["title"]):
                found.append(section[heading.start() :])
                break
    return found


def _simplify(title: str) -> str:
    """Keep only a title's letters and digits, so that `long-term` matches `LONG TERM`."""
    return re.sub(r"[\W_]+", "", title.lower())
