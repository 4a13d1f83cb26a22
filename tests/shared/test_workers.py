import io
import threading
from contextlib import closing

import anyio
import pytest
from anyio.to_thread import run_sync

from handrail_core.calls import begin_call
from handrail_core.documents import DocumentReader
from handrail_core.documents.reader import MAX_WORKERS
from tests.sample_documents import docx, paragraph, run


class Stalled(io.BytesIO):
    """A file that is hashed at once, and then holds its worker until it is released."""

    def __init__(self, data, holding, release):
        super().__init__(data)
        self._holding, self._release = holding, release

    def read(self, size=-1):
        if threading.current_thread().name.startswith("worker-pipes"):
            self._holding.append(self)
            self._release.wait()
        return super().read(size)


@pytest.mark.slow
@pytest.mark.anyio
async def test_one_caller_cannot_take_every_worker():
    holding, release = [], threading.Event()

    async def read(caller, file):
        with begin_call(60, caller):
            return await run_sync(reader.read, file, "docx")

    with closing(DocumentReader()) as reader:
        async with anyio.create_task_group() as calls:
            for number in range(2 * MAX_WORKERS):
                file = Stalled(docx(paragraph(run(f"heavy {number}"))), holding, release)
                calls.start_soon(read, "greedy", file)
            try:
                while len(holding) < MAX_WORKERS - 1:
                    await anyio.sleep(0.05)
                document = await read("other", io.BytesIO(docx(paragraph(run("light")))))
                assert document.text() == "light\n"
                assert len(holding) == MAX_WORKERS - 1
            finally:
                release.set()
