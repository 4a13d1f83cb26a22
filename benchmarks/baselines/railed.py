"""The same trivial server on our core, with every guard on."""

from handrail_core import READS_LOCAL, Server, server_command


@server_command("handrail-core")
def main(options):
    server = Server("railed", options)

    @server.tool(annotations=READS_LOCAL)
    async def add(a: int, b: int) -> str:
        """Add two numbers."""
        return str(a + b)

    return server


main()
