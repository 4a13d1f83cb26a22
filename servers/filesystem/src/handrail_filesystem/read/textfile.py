"""Reads a text file of any size and encoding as blocks of UTF-8 with LF line ends."""

import codecs
import os
from collections.abc import Iterator
from typing import BinaryIO

from handrail_core.text.decoding import (
    SAMPLE_BYTES,
    UTF8,
    Encoding,
    detect,
    is_plain_ascii,
    line_end,
    named,
    with_lf,
)

MAX_BLOCK_BYTES = 4 << 20
_MAX_CODE_UNIT_BYTES = 4  # UTF-32's


class TextFile:
    """An open file. Reading it takes the same memory whatever its size."""

    def __init__(self, file: BinaryIO, encoding: str | None = None) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        head = file.read(SAMPLE_BYTES)
        self._ascii_start = b""
        """The start, while it is all that was seen and later bytes may show another encoding."""
        self.encoding: Encoding | None = UTF8
        """The encoding of what has been read so far, or None if the file is not text."""
        if encoding:
            self.encoding = named(encoding, head)
        elif is_plain_ascii(head):
            self._ascii_start = head
        else:
            self.encoding = detect(head, is_whole=len(head) == self.size)
        sample = head.decode(self.encoding.codec, "replace") if self.encoding else ""
        self.line_end = line_end(sample)

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        """Yield the text from about the byte `start` on.

        Each block ends on a whole line, unless the line is longer than `MAX_BLOCK_BYTES`.
        """
        old_mac = self.line_end == "\r"
        pending = b""
        for piece in self._utf8_pieces(start):
            pending += piece
            end = pending.rfind(b"\n") + 1
            # A CR at the very end is held back, since it may be the first half of a CRLF.
            if old_mac:
                end = max(end, pending.rfind(b"\r", 0, -1) + 1)
            if not end and len(pending) >= MAX_BLOCK_BYTES:
                end = len(pending.removesuffix(b"\r"))
            if end:
                yield with_lf(pending[:end], old_mac=old_mac)
                pending = pending[end:]
        if pending:
            yield with_lf(pending, old_mac=old_mac)

    def _utf8_pieces(self, start: int) -> Iterator[bytes]:
        """Yield the file's content in pieces, converted to UTF-8 and without its BOM."""
        encoding = self.encoding or UTF8
        aligned_start = start - start % _MAX_CODE_UNIT_BYTES
        self._file.seek(max(aligned_start, len(encoding.bom)))
        decoder = None
        while piece := self._file.read(SAMPLE_BYTES):
            if self._ascii_start and not piece.isascii():  # the first accent shows the encoding
                piece += self._file.readline(SAMPLE_BYTES)
                encoding = self._decide_encoding(piece)
            if encoding.codec == UTF8.codec:
                yield piece
            else:
                decoder = decoder or codecs.getincrementaldecoder(encoding.codec)("replace")
                yield decoder.decode(piece).encode()
        if decoder:
            yield decoder.decode(b"", final=True).encode()

    def _decide_encoding(self, piece: bytes) -> Encoding:
        """Detect the encoding from the file's start and the first piece that is not ASCII."""
        _, line_break, rest = piece.partition(b"\n")
        # A read from the middle of the file may start inside a character.
        whole_lines = rest if line_break and not rest.isascii() else piece
        is_whole = self._file.tell() == self.size
        self.encoding = detect(self._ascii_start + whole_lines, is_whole=is_whole) or UTF8
        self._ascii_start = b""
        return self.encoding
