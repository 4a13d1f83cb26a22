"""Render the places that a name could mean."""

from handrail_core import table
from handrail_core.output import note
from handrail_weather.geo.place import Place

_MAX_ROWS = 40


def render_places(places: list[Place]) -> str:
    """Return a table of the first places, and a note of how many were left out."""
    rows = []
    for place in places[:_MAX_ROWS]:
        latitude, longitude = ("", "") if place.is_abroad else place.coordinates.split(",")
        population = str(place.population) if place.population else ""
        rows.append((place.name, latitude, longitude, population))
    text = table(("place", "latitude", "longitude", "population"), rows)
    left_out = len(places) - len(rows)
    if left_out:
        text += "\n" + note(f"{left_out} lesser-known ones are left out. Add the state to narrow.")
    return text
