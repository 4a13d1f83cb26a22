from contextlib import contextmanager

from tests.postgres.cluster import running_cluster
from tests.support.clients import Launch


@contextmanager
def launch(_folder):
    with running_cluster() as cluster:
        url = cluster.create("shop", "CREATE TABLE fruit AS SELECT 'quince' AS name")
        yield Launch("query", {"sql": "SELECT name FROM fruit"}, "quince", args=[url])
