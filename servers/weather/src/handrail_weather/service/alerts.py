"""Find an alert again by the id that a list showed."""

from handrail_core import NotFoundError
from handrail_weather.geo.areas import area_code
from handrail_weather.nws.alerts import area_of_short_id, has_short_id
from handrail_weather.nws.client import NwsClient
from handrail_weather.nws.models import Alert


async def fetch_alerts_by_id(nws: NwsClient, alert_id: str) -> list[Alert]:
    """Return the alerts with this id, which is one of our short ids or NWS's own id or URL."""
    area = area_of_short_id(alert_id)
    if area is None:
        nws_id = alert_id.rsplit("/", maxsplit=1)[-1]
        return [await nws.alert(nws_id)]

    active = await nws.alerts_in_area(area_code(area))
    matching = [alert for alert in active if has_short_id(alert, area, alert_id)]
    if not matching:
        raise NotFoundError(
            f"no active alert has the id {alert_id}: it has ended or been replaced.",
            f"Call get_alerts with state={area} for those in force now.",
        )
    return matching
