"""Reads PDF, Office, OpenDocument, EPUB and notebook files as Markdown, in a worker process.

    reader = DocumentReader()
    text = reader.read(file, "pdf", pages="2-4").text("2-4")

It needs the `documents` extra. Only the worker imports the libraries that parse.
"""

from handrail_core.documents.formats import format_by_name, format_of
from handrail_core.documents.model import Document
from handrail_core.documents.reader import DocumentReader

__all__ = ["Document", "DocumentReader", "format_by_name", "format_of"]
