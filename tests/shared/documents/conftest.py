import io

import pytest

from handrail_core.documents import DocumentReader


@pytest.fixture(scope="package")
def reader():
    reader = DocumentReader()
    yield reader
    reader.close()


@pytest.fixture
def read(reader):
    return lambda form, data, pages="": reader.read(io.BytesIO(data), form, pages).text(pages)
