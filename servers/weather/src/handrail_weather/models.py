"""What we read of NWS's replies.

A third of real replies break the API's own schema, so whatever can be missing has a default.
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

from handrail_weather.units import Measure

Content = TypeVar("Content")


class Model(BaseModel):
    """Reads camelCase names, takes null for absent, and looks inside a GeoJSON feature."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = data | (data.get("properties") or {})
        return {name: value for name, value in fields.items() if value is not None}


class Collection(Model, Generic[Content]):
    """A GeoJSON feature collection. One without `features` is a broken reply, not an empty one."""

    features: list[Content]


def _measure(data: Any) -> Measure | None:
    """Read a value in either of NWS's shapes: a quantity, or a text such as `7 to 15 mph`."""
    match data:
        case {"qualityControl": "X" | "B"}:  # rejected by the checks, or by a person
            return None
        case {"unitCode": str(code)}:
            ends = (data.get(name) for name in ("minValue", "value", "maxValue"))
            values, unit = [end for end in ends if end is not None], code.rpartition(":")[2]
        case str():
            values = [float(number) for number in re.findall(r"\d+", data)]
            unit = data.rpartition(" ")[2].replace("km/h", "km_h-1")
        case _:
            return None
    return Measure(min(values), max(values), unit) if values else None


Reading = Annotated[Measure | None, BeforeValidator(_measure)]


class Point(Model):
    """Where a coordinate lies in NWS's grids, offices and time zones."""

    type: str = "land"
    grid_id: str | None = None
    grid_x: int | None = None
    grid_y: int | None = None
    office: str | None = Field(None, alias="cwa")
    time_zone: ZoneInfo | None = None
    town: str = Field("", validation_alias=AliasPath("relativeLocation", "properties", "city"))
    state: str = Field("", validation_alias=AliasPath("relativeLocation", "properties", "state"))

    @property
    def zone(self) -> tzinfo:
        return self.time_zone or UTC


class Period(Model):
    """A day, a night or an hour of a forecast."""

    name: str = ""
    start_time: AwareDatetime
    end_time: AwareDatetime
    is_daytime: bool = True
    temperature: Reading = None
    chance: Reading = Field(None, alias="probabilityOfPrecipitation")
    wind_speed: Reading = None
    wind_gust: Reading = None
    wind_direction: str = ""
    short_forecast: str = ""
    detailed_forecast: str = ""

    @model_validator(mode="before")
    @classmethod
    def _old_temperature(cls, data: Any) -> Any:
        match data:
            case {"temperature": int(value) | float(value)}:
                unit = f"deg{data.get('temperatureUnit') or 'F'}"
                return data | {"temperature": {"value": value, "unitCode": unit}}
        return data


class Forecast(Model):
    """The periods of a forecast, by day and night or by hour."""

    update_time: AwareDatetime | None = None
    periods: list[Period]


def _interval(text: Any) -> list[str]:
    return str(text).split("/")


class Step(Model):
    """A value of a grid's layer, and when it holds."""

    valid_time: Annotated[tuple[AwareDatetime, timedelta], BeforeValidator(_interval)]
    value: float | list[dict[str, Any]] | None = None

    @property
    def start(self) -> datetime:
        return self.valid_time[0]

    @property
    def end(self) -> datetime:
        return self.valid_time[0] + self.valid_time[1]


class Layer(Model):
    """One quantity of a grid, through time."""

    uom: str = ""
    values: tuple[Step, ...] = ()


class Grid(Model):
    """The raw numbers behind a forecast."""

    update_time: AwareDatetime | None = None
    weather: Layer = Layer()
    temperature: Layer = Layer()
    apparent_temperature: Layer = Layer()
    sky_cover: Layer = Layer()
    wind_direction: Layer = Layer()
    wind_speed: Layer = Layer()
    wind_gust: Layer = Layer()
    probability_of_precipitation: Layer = Layer()
    quantitative_precipitation: Layer = Layer()
    snowfall_amount: Layer = Layer()
    ice_accumulation: Layer = Layer()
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
    parameters: dict[str, list[Any]] = {}
    references: list[dict[str, Any]] = []

    @property
    def end(self) -> datetime | None:
        """`expires` is only when the message is due to be renewed, often hours before the end."""
        return self.ends or self.expires


class Station(Model):
    """A place where the weather is measured."""

    id: str = Field(alias="stationIdentifier")
    name: str = ""
    longitude: float | None = Field(None, validation_alias=AliasPath("geometry", "coordinates", 0))
    latitude: float | None = Field(None, validation_alias=AliasPath("geometry", "coordinates", 1))


class Observation(Model):
    """What a station last measured."""

    timestamp: AwareDatetime
    text_description: str = ""
    temperature: Reading = None
    dewpoint: Reading = None
    relative_humidity: Reading = None
    wind_chill: Reading = None
    heat_index: Reading = None
    wind_direction: Reading = None
    wind_speed: Reading = None
    wind_gust: Reading = None
    visibility: Reading = None
    barometric_pressure: Reading = None
    precipitation_last_hour: Reading = None


class Product(Model):
    """A text that an office issued. In a list, it comes without the text."""

    id: str
    issuance_time: AwareDatetime
    product_text: str = ""


class Products(Model):
    """An office's recent texts of one type."""

    items: list[Product] = Field(alias="@graph")
