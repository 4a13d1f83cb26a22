"""The forecaster's discussion, whole or by section."""

import re
from datetime import datetime

from handrail_core import NotFoundError, inert
from handrail_weather.models import Point, Product
from handrail_weather.places import Place
from handrail_weather.render import phrases

# A section opens as `.NEAR TERM /THROUGH TONIGHT/...`, and `&&` closes it with its subsections.
_HEADING = re.compile(r"^\.([A-Za-z][^\n]*?)\.\.\.", re.MULTILINE)
_END = re.compile(r"^\s*(?:&&|\$\$)\s*$", re.MULTILINE)
_ROUTING = re.compile(r"\A\s*\d{3}\s*\n[A-Z]{4}\d\d .*\n\w+\s*\n")


def discussion(place: Place, point: Point, product: Product, section: str, now: datetime) -> str:
    blocks = _END.split(_ROUTING.sub("", product.product_text))
    if wanted := _plain(section):
        blocks = [part for block in blocks if (part := _from_heading(block, wanted))]
    if not blocks:
        titles = inert("; ".join(_HEADING.findall(product.product_text)))
        raise NotFoundError(f"the discussion has no section {section!r}.", f"It has: {titles}.")
    issued = product.issuance_time.astimezone(point.zone)
    title = (
        f"Forecast discussion for {phrases.place_name(place, point)}, issued"
        f" {phrases.date_and_time(issued)} {phrases.zone_name(issued)},"
        f" {phrases.age(now - issued)} ago."
    )
    return "\n".join([title, *phrases.namesakes(place), *phrases.paragraphs("\n".join(blocks))])


def _from_heading(block: str, wanted: str) -> str:
    starts = [found.start() for found in _HEADING.finditer(block) if wanted in _plain(found[1])]
    return block[starts[0] :] if starts else ""


def _plain(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.lower())
