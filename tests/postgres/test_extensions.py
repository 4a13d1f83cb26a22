"""PostGIS with topology and rasters, and pgvector: reads run with no option, and writers do not."""

import pytest

from tests.postgres import cases
from tests.postgres.serving import serving
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

PLAIN = """
CREATE TABLE plain AS SELECT 1 AS id, '{"k": 1}'::jsonb AS meta;
CREATE FUNCTION next_id(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN IF n < 9 THEN RETURN n + 1; END IF; RETURN 0; END';
"""
SPATIAL = """
CREATE EXTENSION postgis_topology CASCADE; CREATE EXTENSION postgis_raster;
CREATE TABLE places AS SELECT n AS id, ST_SetSRID(ST_Point(n, n), 4326) AS geom
FROM generate_series(1, 9) n;
CREATE INDEX ON places USING gist (geom);
CREATE FUNCTION outline(g geometry) RETURNS text LANGUAGE plpgsql AS
    'BEGIN RETURN ST_GeometryType(g) || ST_AsText(ST_Simplify(g, 1)) || ST_Intersects(g, g); END';
SELECT topology.CreateTopology('roads', 4326);
CREATE TABLE stops ();
SELECT topology.AddTopoGeometryColumn('roads', 'public', 'stops', 'shape', 'POINT');
INSERT INTO stops SELECT topology.toTopoGeom(geom, 'roads', 1) FROM places;
"""
VECTORS = """
CREATE EXTENSION vector;
CREATE TABLE items AS SELECT n AS id, ARRAY[n, 1, n % 7]::vector(3) AS e
FROM generate_series(1, 200) n;
CREATE INDEX ON items USING hnsw (e vector_l2_ops);
"""
RASTER = "ST_AddBand(ST_MakeEmptyRaster(2, 2, 0, 0, 1), '8BUI'::text, 7)"
PLAIN_READS = [
    """SELECT id FROM plain WHERE meta @> '{"k": 1}'""",
    "SELECT id FROM plain WHERE id = ANY ('{1,2}')",
    "SELECT next_id(id) FROM plain",
]


def create(cluster, extension, script):
    if not cluster.psql(f"SELECT 1 FROM pg_available_extensions WHERE name = '{extension}'"):
        pytest.skip(f"This PostgreSQL lacks {extension}. With HANDRAIL_TOOLS, needs.sh adds one.")
    return cluster.create(extension, PLAIN + script)


@pytest.fixture(scope="module")
async def spatial(cluster):
    async with serving(create(cluster, "postgis", SPATIAL)) as client:
        yield client


@pytest.fixture(scope="module")
async def vectors(cluster):
    async with serving(create(cluster, "vector", VECTORS)) as client:
        yield client


async def assert_as_psql(cluster, client, database, sql):
    sql = f"SELECT array_agg(found)::text FROM ({sql}) found"
    assert cases.only_value(await call(client, "query", sql=sql)) == cluster.psql(sql, database)


@pytest.mark.parametrize(
    "sql",
    [
        *PLAIN_READS,
        "SELECT * FROM places",
        "SELECT ST_DistanceSphere(geom, 'SRID=4326;POINT(0 0)') FROM places",
        "SELECT id FROM places WHERE ST_DWithin(geom::geography, 'POINT(1 1)', 200000)",
        "SELECT id FROM places ORDER BY geom <-> 'SRID=4326;POINT(3 3)' LIMIT 2",
        "SELECT ST_AsGeoJSON(ST_Transform(ST_Union(ST_Buffer(geom, 1, 2)), 3857), 0) FROM places",
        "SELECT ST_Simplify(geom, 1), outline(geom) FROM places",
        "SELECT Find_SRID('roads', 'node', 'geom'), ST_NPoints(ST_Letters('a'))",
        "SELECT ST_ClusterKMeans(geom, 2) OVER (ORDER BY id) FROM places",
        "SELECT ST_AsText(shape::geometry) FROM stops",
        f"SELECT ST_Value(ST_Slope({RASTER}), 1, 1)",
        "SELECT ST_AsMVT(p) FROM places p",
        "SELECT f_table_name, srid FROM geometry_columns ORDER BY 1",
        "SELECT name, (SELECT count(*) FROM roads.node) FROM topology.topology",
        f"SELECT ST_Value({RASTER}, 1, 1)",
    ],
)
async def test_a_spatial_read_gives_what_psql_gives(cluster, spatial, sql):
    await assert_as_psql(cluster, spatial, "postgis", sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT AddGeometryColumn('plain', 'g', 4326, 'POINT', 2)",
        "SELECT DropGeometryTable('places')",
        "SELECT UpdateGeometrySRID('places', 'geom', 3857)",
        "SELECT Populate_Geometry_Columns()",
        "SELECT postgis_extensions_upgrade()",
        "SELECT topology.CreateTopology('more')",
        "SELECT topology.DropTopology('roads')",
        "SELECT topology.ST_AddIsoNode('roads', 0, geom) FROM places",
        "SELECT topology.TopoGeo_AddPoint('roads', geom) FROM places",
        "SELECT topology.TopoGeo_AddLineString('roads', ST_MakeLine(geom)) FROM places",
        "SELECT topology.clearTopoGeom(shape) FROM stops",
        "SELECT ST_FromFlatGeobufToTable('public', 'made', ST_AsFlatGeobuf(p)) FROM places p",
        f"SELECT ST_MapAlgebra({RASTER}, 1, NULL, 'pg_try_advisory_lock(1)::int')",
        f"SELECT ST_MapAlgebraExpr({RASTER}, NULL, 'pg_try_advisory_lock(1)::int')",
        "SELECT AddRasterConstraints('plain', 'id')",
    ],
)
async def test_a_spatial_writer_is_refused_by_the_guard(spatial, sql):
    assert (await refused(spatial, "query", sql=sql)).startswith("Denied: function ")


@pytest.mark.parametrize(
    "sql",
    [
        *PLAIN_READS,
        "SELECT * FROM items ORDER BY e <=> '[1,2,3]', id LIMIT 3",
        "SELECT avg(e), sum(e::halfvec), max(l2_norm(e::sparsevec)) FROM items",
        "SELECT binary_quantize(e) <~> '101' FROM items",
    ],
)
async def test_a_vector_read_gives_what_psql_gives(cluster, vectors, sql):
    await assert_as_psql(cluster, vectors, "vector", sql)


async def test_a_list_is_a_vector(vectors):
    sql = "SELECT id, $2::vector[] AS many FROM items ORDER BY e <-> $1 LIMIT 1"
    reply = await call(vectors, "query", sql=sql, params=[[5, 1, 5.0], ["[1]"]])
    assert reply == "id|many\n5|{[1]}"


async def test_the_width_of_a_search_can_be_set(vectors):
    sql = "SELECT count(*) FROM (SELECT FROM items ORDER BY e <-> '[1,2,3]' LIMIT 99) nearest"
    settings = {"enable_seqscan": "off", "hnsw.ef_search": 7}
    assert await call(vectors, "query", sql=sql, settings=settings) == "count\n7"
    reply = await refused(vectors, "query", sql=sql, settings={"hnsw.ef_search": 10**6})
    assert "outside the valid range" in reply
