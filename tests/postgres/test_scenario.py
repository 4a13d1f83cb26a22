import json

import pytest

from tests.support.clients import call, installed, refused

pytestmark = pytest.mark.anyio

VISITS = """
CREATE TABLE visits (user_id int NOT NULL, at timestamptz NOT NULL);
INSERT INTO visits SELECT n % 40, '2025-01-10' FROM generate_series(1, 300) n;
INSERT INTO visits SELECT n % 55, '2025-02-10' FROM generate_series(1, 300) n;
"""


async def test_compare_two_months_of_active_users(cluster, database):
    async with installed("postgres", cluster.url(database(VISITS))) as client:
        (resource,) = (await client.list_resources()).resources
        assert str(resource.uri) == f"postgres://postgres@127.0.0.1:{cluster.port}/visits/schema"
        (schema,) = (await client.read_resource(resource.uri)).contents
        assert json.loads(schema.text) == [
            {"column_name": "user_id", "data_type": "integer"},
            {"column_name": "at", "data_type": "timestamp with time zone"},
        ]

        sql = """SELECT to_char(at, 'YYYY-MM') AS month, count(DISTINCT user_id) AS active
                 FROM visits GROUP BY 1 ORDER BY 1"""
        months = await call(client, "query", sql=sql)
        assert months == "month|active\n2025-01|40\n2025-02|55\n[2 rows]"

        assert "DROP is not a read" in await refused(client, "query", sql="DROP TABLE visits")
        assert await call(client, "query", sql="SELECT count(*) FROM visits") == "count\n600"
