"""Sum up a station's reports over a day. What the station did not report is never taken as zero."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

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

    totals = _rain_totals(window, reports)
    millimetres = sum(totals.values())
    measured_at = [report.timestamp for report in reports if report.temperature]
    intervals = [Window(*ends) for ends in pairwise([window.start, *measured_at, window.end])]
    weather = [report.text_description for report in reports if report.present_weather]
    return PastDay(
        window,
        temperature=_extremes([report.temperature for report in reports], _CELSIUS),
        wind=_extremes([report.wind_speed for report in reports], _KM_PER_HOUR),
        gust=_extremes([report.wind_gust for report in reports], _KM_PER_HOUR),
        rain=Measure.single(millimetres, _MILLIMETRES.unit) if totals else None,
        rain_hours=sum(interval.length // _HOUR for interval in totals),
        weather=list(dict.fromkeys(weather)),
        gaps=[interval for interval in intervals if interval.length > _MAX_REPORT_INTERVAL],
    )


def _extremes(measures: list[Measure | None], unit: DisplayUnit) -> Measure | None:
    """Return the range of the measures that are present, or None if none is."""
    values = [converted.high for measure in measures if (converted := unit.convert(measure))]
    return Measure(min(values), max(values), unit.unit) if values else None


def _rain_totals(window: Window, reports: list[Observation]) -> dict[Window, float]:
    """Return the millimetres that fell in intervals that do not overlap, so that they add up.

    The same rain is in several reports: a routine one each hour, special ones in between, and
    totals for three and six hours. The longest totals are taken first, then the routine ones.
    """
    minutes = Counter(
        report.timestamp.minute
        for report in reports
        if report.raw_message or report.precipitation_last_hour
    )
    routine_minute = max(minutes, key=lambda minute: (minutes[minute], minute), default=None)
    reports = sorted(reports, key=lambda report: report.timestamp.minute != routine_minute)
    candidates = [
        *((6, report.timestamp, report.precipitation_last_6_hours) for report in reports),
        *((3, report.timestamp, report.precipitation_last_3_hours) for report in reports),
        *((1, report.timestamp, report.precipitation_last_hour) for report in reports),
    ]
    totals: dict[Window, float] = {}
    for hours, end, measure in candidates:
        start = end - hours * _HOUR
        amount = _MILLIMETRES.convert(measure)
        if amount is None or start < window.start - _REPORT_LEAD:
            continue
        if not any(taken.overlap(start, end) for taken in totals):
            totals[Window(start, end)] = amount.high
    return totals
