"""A text file of any size as blocks of UTF-8 with LF, however it was saved."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from handrail_core.text.decoding import SAMPLE_BYTES, UTF8, detect, line_end, with_lf

LONGEST_BLOCK = 4 << 20


class TextFile:
    """An open file, read in flat memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, 2)
        file.seek(0)
        head = file.read(SAMPLE_BYTES)
        self.encoding = detect(head)
        """None if the file is not text."""
        self._undecided = head.isascii() and self.encoding == UTF8
        self.line_end = line_end(
            head.decode(self.encoding.codec, "replace") if self.encoding else ""
        )

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        """The text from about this byte on, in whole lines unless one is over `LONGEST_BLOCK`."""
        old_mac, rest = self.line_end == "\r", b""
        for piece in self._pieces(start):
            rest += piece
            end = rest.rfind(b"\r", 0, -1) + 1 if old_mac else 0
            end = max(end, rest.rfind(b"\n") + 1)
            if not end and len(rest) >= LONGEST_BLOCK:
                end = len(rest.removesuffix(b"\r"))
            if end:
                yield with_lf(rest[:end], old_mac=old_mac)
                rest = rest[end:]
        if rest:
            yield with_lf(rest, old_mac=old_mac)

    def _pieces(self, start: int) -> Iterator[bytes]:
        encoding, undecided = self.encoding or UTF8, self._undecided
        self._file.seek(max(start - start % 4, len(encoding.bom)))
        decoder = None
        while piece := self._file.read(SAMPLE_BYTES):
            if undecided and not piece.isascii():  # the first accent may come late
                piece += self._file.readline(SAMPLE_BYTES)
                encoding, undecided = detect(piece.replace(b"\0", b" ")) or UTF8, False
            if encoding.codec == UTF8.codec:
                yield piece
            else:
                decoder = decoder or codecs.getincrementaldecoder(encoding.codec)("replace")
                yield decoder.decode(piece).encode()
        if decoder:
            yield decoder.decode(b"", final=True).encode()
