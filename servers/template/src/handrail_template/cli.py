"""Options in, a server out."""

from handrail_core.cli import server_command
from handrail_core.options import Options
from handrail_core.server import Server
from handrail_template.server import create_server


@server_command("handrail-template")
def main(options: Options) -> Server:
    """Serve over MCP."""
    return create_server(options)
