"""The command line: read the options, build the NWS client, and return the server."""

from handrail_core import Options, Server, option, server_command
from handrail_weather.nws.client import API_URL, NwsClient
from handrail_weather.server import create_server


@server_command("handrail-weather")
@option("--api-url", default=API_URL, metavar="URL", help="The base URL of the NWS API.")
def main(options: Options, api_url: str) -> Server:
    """US forecasts, alerts and observations from the National Weather Service."""
    return create_server(NwsClient(api_url), options)
