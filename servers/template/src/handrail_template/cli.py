"""Options in, a server out."""

from handrail_core import Options, Server, server_command
from handrail_template.server import create_server


@server_command("handrail-template")
def main(options: Options) -> Server:
    """Serve over MCP."""
    return create_server(options)
