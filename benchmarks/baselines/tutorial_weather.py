"""Weather the tutorial's way: a new client for each request, no cache, whole alerts."""

import sys

import httpx
from mcp.server import MCPServer

server = MCPServer("weather", log_level="WARNING")
API = sys.argv[1]


async def fetch(path):
    async with httpx.AsyncClient(headers={"User-Agent": "baseline"}) as client:
        return (await client.get(API + path)).raise_for_status().json()


@server.tool()
async def get_alerts(state: str) -> str:
    """Alerts for a state."""
    reply = await fetch(f"/alerts/active?status=actual&area={state}")
    fields = ("event", "areaDesc", "severity", "description", "instruction")
    return "\n---\n".join(
        "\n".join(f"{field}: {alert['properties'][field]}" for field in fields)
        for alert in reply["features"]
    )


@server.tool()
async def get_forecast(latitude: float, longitude: float) -> str:
    """The next five periods for a point."""
    link = (await fetch(f"/points/{latitude},{longitude}"))["properties"]["forecast"]
    periods = (await fetch(httpx.URL(link).path))["properties"]["periods"]
    return "\n---\n".join(
        "{name}:\nTemperature: {temperature}°{temperatureUnit}\n"
        "Wind: {windSpeed} {windDirection}\nForecast: {detailedForecast}".format(**period)
        for period in periods[:5]
    )


server.run()
