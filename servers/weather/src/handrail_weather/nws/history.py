"""Sum up a station's reports over a day. What the station did not report is never taken as zero."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from handrail_weather.nws import metar
from handrail_weather.nws.models import Observation
from handrail_weather.times import Window
from handrail_weather.units import DisplayUnit, Measure

_HOUR = timedelta(hours=1)
_MAX_REPORT_INTERVAL = timedelta(minutes=90)  # Stations report at least once an hour.
# An hourly report comes a few minutes before the hour, so its total starts a little early.
_REPORT_LEAD = timedelta(minutes=15)

_CELSIUS = DisplayUnit("degC", 2)
_KM_PER_HOUR = DisplayUnit("km_h-1", 2)
_MILLIMETRES = DisplayUnit("mm", 3)


@dataclass(frozen=True)
class PastDay:
    """What a station measured in one day, or in a part of one."""

    window: Window
    temperature: Measure | None
    wind: Measure | None
    gust: Measure | None
    rain: Measure | None
    rain_hours: int
    """The number of hours that `rain` covers."""
    weather: list[str]
    gaps: list[Window]
    """The times without a report of the temperature."""


def summarize(window: Window, reports: list[Observation]) -> PastDay:
    """Return the extremes and totals of the reports that were made in the window."""
    reports = [report for report in reports if window.start <= report.timestamp <= window.end]
    reports.sort(key=lambda report: report.timestamp)

    temperatures = [report.temperature for report in reports]
    gusts = [report.wind_gust for report in reports]
    for report in reports:
        if _is_within(window, report, hours=6):
            temperatures.append(metar.six_hour_temperatures(report))
        if _is_within(window, report, hours=1):
            gusts.append(metar.peak_wind(report))

    totals = _rain_totals(window, reports)
    measured_at = [report.timestamp for report in reports if report.temperature]
    intervals = [Window(*ends) for ends in pairwise([window.start, *measured_at, window.end])]
    descriptions = [report.text_description for report in reports if report.present_weather]
    weather = [kind for text in descriptions for kind in text.split(" and ")]
    return PastDay(
        window,
        temperature=_extremes(temperatures, _CELSIUS),
        wind=_extremes([report.wind_speed for report in reports], _KM_PER_HOUR),
        gust=_extremes(gusts, _KM_PER_HOUR),
        rain=Measure.single(sum(totals.values()), "mm") if totals else None,
        rain_hours=sum(interval.length // _HOUR for interval in totals),
        weather=list(dict.fromkeys(weather)),
        gaps=[interval for interval in intervals if interval.length > _MAX_REPORT_INTERVAL],
    )


def _is_within(window: Window, report: Observation, *, hours: int) -> bool:
    """Return whether this many hours before the report all belong to the window."""
    return report.timestamp - hours * _HOUR >= window.start - _REPORT_LEAD


def _extremes(measures: list[Measure | None], unit: DisplayUnit) -> Measure | None:
    """Return the range of the measures that are present, or None if none is."""
    present = [converted for measure in measures if (converted := unit.convert(measure))]
    if not present:
        return None
    return Measure(min(each.low for each in present), max(each.high for each in present), unit.unit)


def _rain_totals(window: Window, reports: list[Observation]) -> dict[Window, float]:
    """Return the millimetres that fell in intervals that do not overlap, so that they add up.

    The same rain is in several reports: a routine one each hour, special ones in between, and
    totals for three and six hours. The routine ones are taken first.
    """
    coded = [report for report in reports if report.raw_message or report.precipitation_last_hour]
    minutes = Counter(report.timestamp.minute for report in coded)
    routine_minute = max(minutes, key=lambda minute: (minutes[minute], minute), default=None)
    routine = [report for report in reports if report.timestamp.minute == routine_minute]
    candidates = [
        *((1, report, metar.hourly_precipitation(report)) for report in routine),
        *((6, report, report.precipitation_last_6_hours) for report in reports),
        *((3, report, report.precipitation_last_3_hours) for report in reports),
        *((1, report, report.precipitation_last_hour) for report in reports),
    ]
    totals: dict[Window, float] = {}
    for hours, report, measure in candidates:
        start, end = report.timestamp - hours * _HOUR, report.timestamp
        amount = _MILLIMETRES.convert(measure)
        is_counted = any(taken.overlap(start, end) for taken in totals)
        if amount and _is_within(window, report, hours=hours) and not is_counted:
            totals[Window(start, end)] = amount.high
    return totals
