"""A point on the map, with its name."""

import math
from dataclasses import dataclass

from handrail_weather.geo.areas import STATES

MAX_LISTED = 8
"""The number of places that an error, a note or a completion lists."""

_EARTH_RADIUS_KM = 6371


@dataclass(frozen=True)
class Place:
    """A town, a landmark, an airport or bare coordinates."""

    latitude: float
    longitude: float
    label: str = ""
    region: str = ""
    """A state's code, several of them as in `CA/NV`, or the name of another country."""
    population: int = 0
    """Zero for all but towns, and for a hamlet whose population is unknown."""
    fame: int = 0
    """How likely the name means this place, on the scale of a town's population."""
    namesakes: tuple["Place", ...] = ()
    """The other places with the same name, which were not chosen."""
    is_doubtful: bool = False
    """Whether the name may have meant a better-known place that the table lacks."""

    @property
    def states(self) -> list[str]:
        """The codes of the states that the place is in. A place abroad has none."""
        return [code for code in self.region.split("/") if code in STATES]

    @property
    def is_abroad(self) -> bool:
        """Whether the place is known to be in another country."""
        return bool(self.region) and not self.states

    @property
    def coordinates(self) -> str:
        """`latitude,longitude` as NWS requires: at most four decimals, and no trailing zeros."""
        return f"{_format_degrees(self.latitude)},{_format_degrees(self.longitude)}"

    @property
    def name(self) -> str:
        """`Town, ST`, or the coordinates if the place has no name."""
        if self.region in ("", self.label):
            return self.label or self.coordinates
        return f"{self.label}, {self.region}"

    def kilometres_to(self, latitude: float, longitude: float) -> float:
        """Return the distance to another point, by the haversine formula."""
        from_latitude = math.radians(self.latitude)
        to_latitude = math.radians(latitude)
        north_south = math.sin((to_latitude - from_latitude) / 2) ** 2
        east_west = math.sin(math.radians(longitude - self.longitude) / 2) ** 2
        haversine = north_south + math.cos(from_latitude) * math.cos(to_latitude) * east_west
        return 2 * _EARTH_RADIUS_KM * math.asin(math.sqrt(haversine))


def _format_degrees(degrees: float) -> str:
    """Format a latitude or longitude with at most four decimals."""
    rounded = round(degrees, 4) + 0.0  # Adding zero turns -0.0 into 0.0.
    return f"{rounded:.7g}"
