"""The command line: it builds the backend from the options, and the server from both."""

from handrail_core import Options, Server, option, server_command
from handrail_template.server import create_server
from handrail_template.wiki import WIKIPEDIA, Wiki


@server_command("handrail-template")
@option("--api-url", default=WIKIPEDIA, metavar="URL", help="The REST API of a MediaWiki site.")
def main(options: Options, api_url: str) -> Server:
    """Serve over MCP."""
    return create_server(Wiki(api_url), options)
