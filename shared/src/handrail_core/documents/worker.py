"""The worker process. It limits itself, and then parses what arrives until its input ends."""

import importlib
import re
import time

from handrail_core.documents.model import Document, Part
from handrail_core.documents.parsers.result import Content, Parsed
from handrail_core.errors import HandrailError, InvalidInputError, TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES, Answer, Request
from handrail_core.workers.serving import confine, serve

_PARSERS = {
    "pdf": "pdf.pages",
    "docx": "word.document",
    "xlsx": "excel.workbook",
    "pptx": "slides",
    "odt": "opendocument.document",
    "ods": "opendocument.document",
    "odp": "opendocument.document",
    "epub": "epub",
    "ipynb": "notebook",
}
_SECONDS_TO_READ_AHEAD = 0.5
_MAX_ERROR_CHARS = 200
_LOOKS_LIKE_A_NOTE = re.compile(r"^(?=\[.*\] *$)", re.MULTILINE)
_UNUSUAL_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
_LINE_BREAK = re.compile("\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_NOT_SHOWN = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\ufeff]")


def main() -> None:
    """Serve requests. Each brings a file's bytes, so none of the user's files need be opened."""
    confine()
    serve(_answer)


def _answer(request: Request, data: bytes) -> Answer:
    """Return the text or the picture that is asked for, or why there is none."""
    error: HandrailError
    try:
        parser = importlib.import_module(f"{__package__}.parsers.{_PARSERS[request['format']]}")
        if "picture" in request:
            return {}, [parser.picture(data, request["picture"])]
        return _read_parts(parser.parse(data), request)
    except HandrailError as refusal:
        error = refusal
    except MemoryError:
        return {"is_out_of_memory": True}, []
    except Exception as failure:  # noqa: BLE001  (the libraries have no common one for a bad file)
        error = InvalidInputError(
            f"it cannot be parsed: {str(failure)[:_MAX_ERROR_CHARS]!r}.",
            "It may be damaged.",
        )
    is_too_large = isinstance(error, TooLargeError)
    return {"problem": error.problem, "hint": error.hint, "is_too_large": is_too_large}, []


def _read_parts(parsed: Parsed, request: Request) -> Answer:
    """Read the wanted parts while there is time and room, and then others for a moment."""
    outline = Document(parsed.unit, [Part(name) for name in parsed.names], ())
    wanted = dict.fromkeys(outline.choose(request["pages"]))
    following = range(max(wanted, default=0), len(parsed.names)) if request["read_ahead"] else ()
    already_read = set(request["skip"])
    started = time.monotonic()
    room = MAX_ANSWER_BYTES
    details: list[object] = []
    texts: list[bytes] = []
    for index in dict.fromkeys([*wanted, *following]):
        if index in already_read:
            continue
        is_needed = index in wanted and not request["hurry"]
        seconds = request["seconds"] / 2 if is_needed else _SECONDS_TO_READ_AHEAD
        if texts and time.monotonic() - started > seconds:
            break
        content = _read_part(parsed, index)
        text = _clean(content.text)
        if len(text) > room:
            if texts:
                break
            text = text[: text.rfind(b"\n", 0, room) + 1]
            content.notes.append(f"Its text after the first {room >> 20} MB is left out.")
            content.is_whole = False
        room -= len(text)
        details.append((index, content.notes, content.is_whole))
        texts.append(text)
    header = {"unit": parsed.unit, "names": parsed.names, "notes": parsed.notes, "parts": details}
    return header, texts


def _read_part(parsed: Parsed, index: int) -> Content:
    """Read one part. If it is damaged and there are others, say so in its place."""
    try:
        return parsed.read(index)
    except Exception as error:
        if len(parsed.names) == 1 or isinstance(error, MemoryError):
            raise
        problem = f"It cannot be parsed: {str(error)[:_MAX_ERROR_CHARS]!r}."
        return Content("", [problem], is_whole=False)


def _clean(text: str) -> bytes:
    """Return whole lines with ordinary spaces, none of which can pass for a note."""
    text = _NOT_SHOWN.sub("", _UNUSUAL_SPACE.sub(" ", _LINE_BREAK.sub("\n", text))).strip("\n")
    text = _LOOKS_LIKE_A_NOTE.sub(r"\\", text)
    return f"{text}\n".encode(errors="replace") if text else b""


if __name__ == "__main__":
    main()
