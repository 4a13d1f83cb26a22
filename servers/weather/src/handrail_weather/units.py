"""Measurements, and how to convert them to US or metric units for display."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

UnitSystem = Literal["us", "metric"]


class Unit(NamedTuple):
    """A unit of measurement. `value * factor + offset` converts to the base unit of its kind."""

    kind: str
    label: str
    factor: float
    offset: float = 0


# The keys are NWS's unit codes without their prefix. See `unit_from_code`.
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

_COMPASS_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def unit_from_code(unit_code: str) -> str:
    """Remove the prefix from one of NWS's unit codes: `wmoUnit:degC` becomes `degC`."""
    return unit_code.rsplit(":", maxsplit=1)[-1]


def compass_point(degrees: float) -> str:
    """Return the nearest of the eight compass points, such as `NE` for 50 degrees."""
    degrees_per_point = 360 / len(_COMPASS_POINTS)
    return _COMPASS_POINTS[round(degrees / degrees_per_point) % len(_COMPASS_POINTS)]


@dataclass(frozen=True)
class Measure:
    """A range of values in one unit. For a single value, `low` and `high` are equal."""

    low: float
    high: float
    unit: str

    @classmethod
    def single(cls, value: float, unit: str) -> Self:
        """Return a measure of one value."""
        return cls(value, value, unit)

    def peak(self) -> "Measure":
        """Return the top of the range as a single value."""
        return Measure.single(self.high, self.unit)


@dataclass(frozen=True)
class DisplayUnit:
    """The unit and the number of decimals in which one kind of value is shown."""

    unit: str
    decimals: int = 0

    @property
    def label(self) -> str:
        """The text that follows a number, such as `°F` or ` mph`."""
        return UNITS[self.unit].label

    def convert(self, measure: Measure | None) -> Measure | None:
        """Convert a measure to this unit, and round it.

        Return None if the measure is missing or its unit is unknown. No number is better than a
        wrong one.
        """
        if measure is None:
            return None
        source = UNITS.get(measure.unit)
        if source is None or source.kind != UNITS[self.unit].kind:
            return None
        low = self._convert_value(measure.low, source)
        high = self._convert_value(measure.high, source)
        return Measure(low, high, self.unit)

    def number(self, measure: Measure | None) -> str:
        """Format a measure without its unit: `15` or `7 to 15`. Return "" if it is missing."""
        converted = self.convert(measure)
        if converted is None:
            return ""
        if converted.low == converted.high:
            return f"{converted.low:g}"
        return f"{converted.low:g} to {converted.high:g}"

    def format(self, measure: Measure | None) -> str:
        """Format a measure with its unit: `15 mph` or `7 to 15 mph`. Return "" if it is missing."""
        number = self.number(measure)
        return number + self.label if number else ""

    def _convert_value(self, value: float, source: Unit) -> float:
        """Convert one number from the `source` unit to this one, and round it."""
        target = UNITS[self.unit]
        in_base_unit = value * source.factor + source.offset
        converted = (in_base_unit - target.offset) / target.factor
        return round(converted, self.decimals) + 0.0  # Adding zero turns -0.0 into 0.0.


@dataclass(frozen=True)
class DisplayUnits:
    """The display unit for each kind of value, in one system of units."""

    temperature: DisplayUnit
    speed: DisplayUnit
    rain: DisplayUnit
    snow: DisplayUnit
    waves: DisplayUnit
    distance: DisplayUnit
    height: DisplayUnit
    pressure: DisplayUnit


# These are the same in both systems.
PERCENT = DisplayUnit("percent")
KNOTS = DisplayUnit("kt")
SECONDS = DisplayUnit("s")

DISPLAY_UNITS: dict[UnitSystem, DisplayUnits] = {
    "us": DisplayUnits(
        temperature=DisplayUnit("degF"),
        speed=DisplayUnit("mph"),
        rain=DisplayUnit("in", 2),
        snow=DisplayUnit("in", 1),
        waves=DisplayUnit("ft"),
        distance=DisplayUnit("mi", 1),
        height=DisplayUnit("ft"),
        pressure=DisplayUnit("inHg", 2),
    ),
    "metric": DisplayUnits(
        temperature=DisplayUnit("degC"),
        speed=DisplayUnit("km_h-1"),
        rain=DisplayUnit("mm", 1),
        snow=DisplayUnit("cm", 1),
        waves=DisplayUnit("m", 1),
        distance=DisplayUnit("km", 1),
        height=DisplayUnit("m"),
        pressure=DisplayUnit("hPa"),
    ),
}
