"""Measurements, converted by the unit that they came with."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

UnitSystem = Literal["us", "metric"]


class Unit(NamedTuple):
    """A value in this unit is `value * scale + offset` in the SI unit of its kind."""

    kind: str
    label: str
    scale: float
    offset: float = 0


# By the part of NWS's `unitCode` that follows the colon.
UNITS = {
    "degC": Unit("temperature", "°C", 1),
    "degF": Unit("temperature", "°F", 5 / 9, -160 / 9),
    "K": Unit("temperature", " K", 1, -273.15),
    "m_s-1": Unit("speed", " m/s", 1),
    "km_h-1": Unit("speed", " km/h", 1 / 3.6),
    "mph": Unit("speed", " mph", 0.44704),
    "kt": Unit("speed", " kt", 1852 / 3600),
    "mm": Unit("length", " mm", 0.001),
    "cm": Unit("length", " cm", 0.01),
    "m": Unit("length", " m", 1),
    "km": Unit("length", " km", 1000),
    "in": Unit("length", " in", 0.0254),
    "ft": Unit("length", " ft", 0.3048),
    "mi": Unit("length", " mi", 1609.344),
    "Pa": Unit("pressure", " Pa", 1),
    "hPa": Unit("pressure", " hPa", 100),
    "inHg": Unit("pressure", " inHg", 3386.389),
    "percent": Unit("share", "%", 1),
    "s": Unit("time", " s", 1),
}


@dataclass(frozen=True)
class Measure:
    """A value, or a range of them."""

    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class Scale:
    """How one kind of value is shown."""

    unit: str
    decimals: int = 0

    @property
    def label(self) -> str:
        return UNITS[self.unit].label

    def convert(self, measure: Measure | None) -> tuple[float, float] | None:
        """The range in this unit. A unit that we do not know gives nothing, not a wrong number."""
        source, target = measure and UNITS.get(measure.unit), UNITS[self.unit]
        if not measure or not source or source.kind != target.kind:
            return None

        def rounded(value: float) -> float:
            converted = (value * source.scale + source.offset - target.offset) / target.scale
            return round(converted, self.decimals) + 0.0  # the sum turns -0 into 0

        return rounded(measure.low), rounded(measure.high)

    def number(self, measure: Measure | None) -> str:
        """`15`, `7 to 15`, or nothing."""
        if not (ends := self.convert(measure)):
            return ""
        return " to ".join(f"{value:g}" for value in dict.fromkeys(ends))

    def show(self, measure: Measure | None) -> str:
        """`15 mph`, `7 to 15 mph`, or nothing."""
        number = self.number(measure)
        return number and number + self.label


@dataclass(frozen=True)
class Scales:
    """The units of one system."""

    temperature: Scale
    speed: Scale
    rain: Scale
    snow: Scale
    waves: Scale
    distance: Scale
    pressure: Scale


PERCENT, KNOTS, SECONDS = Scale("percent"), Scale("kt"), Scale("s")
SCALES: dict[UnitSystem, Scales] = {
    "us": Scales(
        temperature=Scale("degF"),
        speed=Scale("mph"),
        rain=Scale("in", 2),
        snow=Scale("in", 1),
        waves=Scale("ft"),
        distance=Scale("mi", 1),
        pressure=Scale("inHg", 2),
    ),
    "metric": Scales(
        temperature=Scale("degC"),
        speed=Scale("km_h-1"),
        rain=Scale("mm", 1),
        snow=Scale("cm", 1),
        waves=Scale("m", 1),
        distance=Scale("km", 1),
        pressure=Scale("hPa"),
    ),
}


def compass(degrees: float) -> str:
    return ("N", "NE", "E", "SE", "S", "SW", "W", "NW")[round(degrees / 45) % 8]
