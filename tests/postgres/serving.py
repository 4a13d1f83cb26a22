"""The server in this process, which is quicker to start than the installed one."""

from mcp import Client

from handrail_core import Options
from handrail_postgres.dsn.targets import find_targets
from handrail_postgres.operations.database import Database, Policy
from handrail_postgres.server import create_server


def serving(*urls, role=None, allow=(), lock_timeout=5, deny=(), output_dir=None, **options):
    policy = Policy(role, lock_timeout, allow, deny, output_dir)
    databases = [Database(target, policy) for target in find_targets(urls)]
    return Client(create_server(databases, Options(**options)))
