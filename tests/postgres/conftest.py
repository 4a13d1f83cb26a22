import pytest

from tests.postgres.cluster import installations, major_version, running_cluster


@pytest.fixture(scope="session", params=installations(), ids=lambda b: f"pg{major_version(b)}")
def binaries(request):
    return request.param


@pytest.fixture(scope="session")
def cluster(binaries):
    """Shared by the tests, each of which makes its own database in it."""
    with running_cluster(binaries) as running:
        yield running


@pytest.fixture
def own_cluster(binaries):
    """For a test that restarts or reconfigures the server."""
    with running_cluster(binaries) as running:
        yield running


@pytest.fixture
def database(cluster, request):
    """Makes a database for this test from a script, and returns its name."""

    def create(script=""):
        name = f"db_{abs(hash(request.node.nodeid))}"
        cluster.create(name, script)
        return name

    return create
