"""Options in, a server out."""

from handrail_core import Options, Server, option, server_command
from handrail_weather.nws import API_URL, Nws
from handrail_weather.server import create_server


@server_command("handrail-weather")
@option("--api-url", default=API_URL, metavar="URL", help="The base of the NWS API.")
def main(options: Options, api_url: str) -> Server:
    """US forecasts, alerts and observations from the National Weather Service."""
    return create_server(Nws(api_url), options)
