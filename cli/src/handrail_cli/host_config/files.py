"""A host's file: read as its editor saved it, changed in one place, and replaced whole."""

import codecs
import json
import os
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import tomlkit

from handrail_cli.host_config import jsonc
from handrail_cli.terminal import Exit, Failure
from handrail_core.sandbox.atomic import copy_metadata

Leaves = dict[tuple[str, ...], Any]
"""A document's values that are not objects, each under the keys that lead to it."""

_MAX_FILE_BYTES = 256 * 1024 * 1024
_URL_FIELDS = {("url",), ("httpUrl",), ("serverUrl",), ("transport", "url")}
_BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


@dataclass(frozen=True)
class HostFile:
    """A JSON or TOML file that has been parsed. `saved` is None if it does not exist yet."""

    path: Path
    saved: bytes | None
    text: str
    data: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read and parse a file. One that does not exist is empty."""
        path = path.expanduser().absolute()
        if path.exists() and not (path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES):
            raise Failure(
                Exit.FILE, f"{path} is not a file of at most {_MAX_FILE_BYTES >> 20} MiB."
            )
        saved = _read_if_there(path)
        try:
            text = (saved or b"").decode(_encoding(saved), "surrogateescape").removeprefix(_BOM)
            data = _parse(path, text)
        except (ValueError, RecursionError) as error:
            raise Failure(
                Exit.FILE, f"{path} cannot be parsed, so it was left alone: {error}"
            ) from None
        if not isinstance(data, dict):
            raise Failure(Exit.FILE, f"{path} does not hold an object, so it was left alone.")
        return cls(path, saved, text, data)

    @property
    def is_plain_utf8(self) -> bool:
        """Whether the file is UTF-8 with no byte order mark."""
        return (self.saved or b"") == self.text.encode(errors="replace")

    def server(self, key: str, name: str) -> dict[str, Any]:
        """Return a server's entry, which is empty if there is none. Refuse one that has a URL."""
        servers = self.data.get(key) or {}
        old = (servers.get(name) or {}) if isinstance(servers, dict) else None
        if not isinstance(old, dict) or _URL_FIELDS & leaves_of(old).keys():
            problem = f"{key}.{name} in {self.path} is not a server that a command starts"
            raise Failure(Exit.FILE, f"{problem}, so it was left alone. Try another --name.")
        return old

    def with_server(self, key: str, name: str, entry: Mapping[str, Any]) -> str:
        """Return the file's text with these fields set in a server's entry.

        Its other fields stay.
        """
        old = self.server(key, name)
        if isinstance(old.get("transport"), dict):  # as Cline writes it
            entry = {"transport": entry}
        changes = {
            (key, name, *where): value
            for where, value in leaves_of(entry).items()
            if leaves_of(old).get(where) != value
        }
        expected = leaves_of(self.data) | changes
        for text in self._edits(changes):
            # Whatever the layout, no other setting may have moved or changed.
            with suppress(ValueError):
                if leaves_of(_parse(self.path, text)) == expected:
                    return text
        problem = f"{self.path} is laid out in a way that cannot be edited safely"
        raise Failure(Exit.FILE, f"{problem}, so it was left alone. Paste what --print gives.")

    def _edits(self, changes: Leaves) -> Iterator[str]:
        """Yield each way of making the changes, the most natural first."""
        if _is_toml(self.path):
            yield _set_in_toml(self.text, changes, dict)
            # Among dotted keys, a table with a header would take in the keys that follow it.
            yield _set_in_toml(self.text, changes, tomlkit.inline_table)
            return
        text = self.text
        for where, value in changes.items():
            text = jsonc.set_value(text, where, value)
        yield text

    def replace(self, text: str) -> Path | None:
        """Save `text` in the file's own encoding. Returns the backup, if there was a file."""
        encoding = _encoding(self.saved)
        path = self.path.resolve()  # so that a link stays a link
        has_bom = (self.saved or b"").startswith(_BOM.encode(encoding))
        if has_bom:
            text = _BOM + text
        data = text.encode(encoding, "surrogateescape")
        path.parent.mkdir(parents=True, exist_ok=True)
        backup = None
        if self.saved is not None:
            stamp = datetime.now().astimezone().strftime("%Y%m%d-%H%M%S")
            backup = _write_beside(path, self.saved, prefix=f"{path.name}.{stamp}-", suffix=".bak")
        new = _write_beside(path, data, prefix=f".{path.name}.", suffix=".tmp")
        try:
            if _read_if_there(path) != self.saved:
                raise Failure(Exit.FILE, f"{path} was changed meanwhile. Run this again.")
            new.replace(path)
        finally:
            new.unlink(missing_ok=True)
        return backup


def _read_if_there(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _parse(path: Path, text: str) -> Any:
    return tomllib.loads(text) if _is_toml(path) else jsonc.loads(text)


def _encoding(saved: bytes | None) -> str:
    """Return a file's codec. It is one that leaves a byte order mark in the text."""
    name = json.detect_encoding(saved or b"").removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-le" if (saved or b"").startswith(codecs.BOM_LE) else "-be")
    return name


def leaves_of(entry: Mapping[str, Any]) -> Leaves:
    """Flatten nested objects: `{"a": {"b": 1}}` gives `{("a", "b"): 1}`. Nulls are left out."""
    leaves: Leaves = {}
    for field, value in entry.items():
        if isinstance(value, dict):
            leaves |= {(field, *where): leaf for where, leaf in leaves_of(value).items()}
        elif value is not None:
            leaves[field,] = value
    return leaves


def _set_in_toml(text: str, changes: Leaves, new_table: Callable[[], Any]) -> str:
    """Set values in TOML text, keeping its comments and line ends. `new_table` makes a table."""
    crlf = "\r\n" in text and "\n" not in text.replace("\r\n", "")
    document = tomlkit.loads(text.replace("\r\n", "\n") if crlf else text)
    for (*parents, field), value in changes.items():
        table: Any = document
        for name in parents:
            if name not in table:
                table[name] = new_table()
            table = table[name]
        table[field] = value
    return document.as_string().replace("\n", "\r\n") if crlf else document.as_string()


def _write_beside(path: Path, data: bytes, prefix: str, suffix: str) -> Path:
    """Write a new file beside `path`, with its owner and mode, and return its path.

    If `path` does not exist, the new file is private, since it may hold keys.
    """
    descriptor, name = tempfile.mkstemp(suffix, prefix, path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if path.exists():
                with path.open("rb") as old:
                    copy_metadata(old.fileno(), descriptor)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
    except OSError:
        Path(name).unlink()
        raise
    return Path(name)
