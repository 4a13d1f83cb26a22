"""Models of the NWS responses, with only the fields that the server uses.

A third of real responses break the API's own schema, so fields that can be missing have defaults.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AliasPath,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)
from pydantic.alias_generators import to_camel

from handrail_weather.units import Measure, unit_from_code

FeatureT = TypeVar("FeatureT")


class Model(BaseModel):
    """The base of all the models here. It reads a field such as `grid_id` from `gridId`."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, data: Any) -> Any:
        """Move a GeoJSON feature's `properties` to the top, and treat null as a missing field."""
        if not isinstance(data, dict):
            return data
        fields = data | (data.get("properties") or {})
        return {name: value for name, value in fields.items() if value is not None}


class Collection(Model, Generic[FeatureT]):
    """A GeoJSON feature collection.

    `features` has no default, so that a broken response is not mistaken for an empty list.
    """

    features: list[FeatureT]


def _parse_measure(data: Any) -> Measure | None:
    """Read a value that NWS sends either as an object with a unit, or as text: `7 to 15 mph`."""
    match data:
        case {"qualityControl": "X" | "B"}:  # Rejected by an automatic check (X) or a person (B).
            return None
        case {"unitCode": str(unit_code)}:
            numbers = [data.get("minValue"), data.get("value"), data.get("maxValue")]
            values = [number for number in numbers if number is not None]
            unit = unit_from_code(unit_code)
        case str():
            values = [float(number) for number in re.findall(r"\d+", data)]
            last_word = data.split(" ")[-1]
            unit = last_word.replace("km/h", "km_h-1")
        case _:
            return None
    if not values:
        return None
    return Measure(min(values), max(values), unit)


OptionalMeasure = Annotated[Measure | None, BeforeValidator(_parse_measure)]


class Point(Model):
    """What NWS knows about a coordinate: its grid cell, office, time zone and a nearby town."""

    type: str = "land"
    grid_id: str | None = None
    grid_x: int | None = None
    grid_y: int | None = None
    office: str | None = Field(None, alias="cwa")
    time_zone: ZoneInfo | None = None
    town: str = Field("", validation_alias=AliasPath("relativeLocation", "properties", "city"))
    state: str = Field("", validation_alias=AliasPath("relativeLocation", "properties", "state"))
    sunrise: AwareDatetime | None = Field(
        None, validation_alias=AliasPath("astronomicalData", "sunrise")
    )
    sunset: AwareDatetime | None = Field(
        None, validation_alias=AliasPath("astronomicalData", "sunset")
    )

    @property
    def zone(self) -> tzinfo:
        """The point's time zone, or UTC if NWS names none."""
        return self.time_zone or UTC


class Period(Model):
    """A day, a night or an hour of a forecast."""

    name: str = ""
    start_time: AwareDatetime
    end_time: AwareDatetime
    is_daytime: bool = True
    temperature: OptionalMeasure = None
    chance: OptionalMeasure = Field(None, alias="probabilityOfPrecipitation")
    wind_speed: OptionalMeasure = None
    relative_humidity: OptionalMeasure = None
    wind_direction: str = ""
    short_forecast: str = ""
    detailed_forecast: str = ""

    @model_validator(mode="before")
    @classmethod
    def _attach_temperature_unit(cls, data: Any) -> Any:
        """Join a temperature that is a bare number with its unit, which has its own field."""
        match data:
            case {"temperature": int(value) | float(value)}:
                unit = f"deg{data.get('temperatureUnit') or 'F'}"
                return data | {"temperature": {"value": value, "unitCode": unit}}
        return data


class Forecast(Model):
    """The periods of a forecast, by day and night or by hour."""

    update_time: AwareDatetime | None = None
    elevation: OptionalMeasure = None
    periods: list[Period]


def _split_interval(text: Any) -> list[str]:
    """Split an ISO 8601 interval, such as `2027-01-09T06:00Z/PT6H`, into start and duration."""
    return str(text).split("/")


class TimedValue(Model):
    """One value of a grid layer, with the interval of time that it applies to."""

    valid_time: Annotated[tuple[AwareDatetime, timedelta], BeforeValidator(_split_interval)]
    value: float | list[dict[str, Any]] | None = None

    @property
    def start(self) -> datetime:
        """The time at which the value starts to apply."""
        start, _duration = self.valid_time
        return start

    @property
    def end(self) -> datetime:
        """The time at which the value stops applying."""
        start, duration = self.valid_time
        return start + duration


class Layer(Model):
    """The values of one quantity over time, such as the temperature."""

    unit_code: str = Field("", alias="uom")
    values: tuple[TimedValue, ...] = ()


class Grid(Model):
    """The raw numbers behind a forecast."""

    update_time: AwareDatetime | None = None
    elevation: OptionalMeasure = None
    weather: Layer = Layer()
    temperature: Layer = Layer()
    apparent_temperature: Layer = Layer()
    relative_humidity: Layer = Layer()
    sky_cover: Layer = Layer()
    wind_direction: Layer = Layer()
    wind_speed: Layer = Layer()
    wind_gust: Layer = Layer()
    probability_of_precipitation: Layer = Layer()
    quantitative_precipitation: Layer = Layer()
    snowfall_amount: Layer = Layer()
    ice_accumulation: Layer = Layer()
    snow_level: Layer = Layer()
    wave_height: Layer = Layer()
    wave_period: Layer = Layer()


class Alert(Model):
    """A warning, watch, advisory or statement."""

    id: str
    event: str = "Alert"
    status: str = "Actual"
    message_type: str = "Alert"
    severity: str = "Unknown"
    urgency: str = "Unknown"
    response: str = ""
    area_desc: str = ""
    sender_name: str = ""
    headline: str = ""
    description: str = ""
    instruction: str = ""
    sent: AwareDatetime | None = None
    onset: AwareDatetime | None = None
    ends: AwareDatetime | None = None
    expires: AwareDatetime | None = None
    zone_codes: list[str] = Field([], validation_alias=AliasPath("geocode", "UGC"))
    """Such as `IAC113`. The first two letters name a state or a marine area."""
    parameters: dict[str, list[Any]] = {}
    references: list[dict[str, Any]] = []

    @property
    def end(self) -> datetime | None:
        """The time at which the hazard ends, if the alert gives one.

        `expires` is the second choice. It only says when the message is due to be renewed, which
        is often hours before the hazard ends.
        """
        return self.ends or self.expires


class Station(Model):
    """A place where the weather is measured."""

    id: str = Field(alias="stationIdentifier")
    name: str = ""
    longitude: float | None = Field(None, validation_alias=AliasPath("geometry", "coordinates", 0))
    latitude: float | None = Field(None, validation_alias=AliasPath("geometry", "coordinates", 1))


class Observation(Model):
    """A station's report of what it measured."""

    timestamp: AwareDatetime
    raw_message: str = ""
    text_description: str = ""
    present_weather: list[Any] = []
    """Empty unless there is rain, fog or the like."""
    temperature: OptionalMeasure = None
    dewpoint: OptionalMeasure = None
    relative_humidity: OptionalMeasure = None
    wind_chill: OptionalMeasure = None
    heat_index: OptionalMeasure = None
    wind_direction: OptionalMeasure = None
    wind_speed: OptionalMeasure = None
    wind_gust: OptionalMeasure = None
    visibility: OptionalMeasure = None
    barometric_pressure: OptionalMeasure = None
    precipitation_last_hour: OptionalMeasure = None
    precipitation_last_3_hours: OptionalMeasure = None
    precipitation_last_6_hours: OptionalMeasure = None


class Product(Model):
    """A bulletin that an office issued. In a `ProductList`, its text is left out."""

    id: str
    issuance_time: AwareDatetime
    product_text: str = ""


class ProductList(Model):
    """An office's recent bulletins of one type."""

    items: list[Product] = Field(alias="@graph")
