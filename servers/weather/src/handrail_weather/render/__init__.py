"""Results as the text that a model reads."""

from handrail_weather.render.alerts import alert_list, alert_texts, alerts_at
from handrail_weather.render.chart import chart
from handrail_weather.render.conditions import conditions
from handrail_weather.render.discussion import discussion
from handrail_weather.render.forecast import forecast
from handrail_weather.render.phrases import candidates

__all__ = [
    "alert_list",
    "alert_texts",
    "alerts_at",
    "candidates",
    "chart",
    "conditions",
    "discussion",
    "forecast",
]
