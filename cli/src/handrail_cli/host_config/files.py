"""A host's file: read as its editor saved it, changed in one place, and replaced whole."""

import codecs
import glob
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import tomlkit

from handrail_cli.host_config import jsonc
from handrail_cli.host_config.shapes import has_url
from handrail_cli.terminal import Exit, Failure
from handrail_core.sandbox.atomic import copy_metadata

Leaves = dict[tuple[str, ...], Any]
"""A document's values that are not objects, each under the keys that lead to it."""

BACKSLASH_HINT = r"A single backslash starts an escape. Write a path as C:\\temp or C:/temp."

_MAX_FILE_BYTES = 256 * 1024 * 1024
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
            hint = f" {BACKSLASH_HINT}" if re.search(r"escape|hex value", str(error)) else ""
            problem = f"{path} cannot be parsed, so it was left alone: {error}."
            raise Failure(Exit.FILE, problem + hint) from None
        if not isinstance(data, dict):
            raise Failure(Exit.FILE, f"{path} does not hold an object, so it was left alone.")
        return cls(path, saved, text, data)

    @property
    def is_plain_utf8(self) -> bool:
        """Whether the file is UTF-8 with no byte order mark."""
        return (self.saved or b"") == self.text.encode(errors="replace")

    def with_text(self, text: str) -> Self:
        """Return this file as it would be with another text. Nothing is written."""
        return replace(self, text=text, data=_parse(self.path, text))

    def server(self, key: str, name: str) -> dict[str, Any]:
        """Return a server's entry, which is empty if there is none."""
        servers = self.data.get(key) or {}
        old = (servers.get(name) or {}) if isinstance(servers, dict) else None
        if not isinstance(old, dict):
            problem = f"{key}.{name} in {self.path} is not a server's entry"
            raise Failure(Exit.FILE, f"{problem}, so it was left alone.")
        return old

    def with_server(self, key: str, name: str, entry: dict[str, Any]) -> str:
        """Return the file's text with these fields set in a server's entry.

        Its other fields stay. So an entry with a URL cannot get a command, nor the other way round.
        """
        old = self.server(key, name)
        if old and has_url(old) != has_url(entry):
            problem = f"{key}.{name} in {self.path} is another kind of server, so it was left alone"
            raise Failure(Exit.FILE, f"{problem}. Try another --name, or uninstall it first.")
        if isinstance(old.get("transport"), dict):  # as Cline writes it
            entry = {"transport": entry}
        changes = {
            (key, name, *where): value
            for where, value in leaves_of(entry).items()
            if leaves_of(old).get(where) != value
        }
        return self._first_that_holds(leaves_of(self.data) | changes, self._edits(changes))

    def without(self, where: tuple[str, ...]) -> str:
        """Return the file's text without the value that these keys lead to, if there is one."""
        leaves = leaves_of(self.data)
        expected = {keys: value for keys, value in leaves.items() if keys[: len(where)] != where}
        if expected == leaves:
            return self.text
        remove = _remove_from_toml if _is_toml(self.path) else jsonc.remove_value
        return self._first_that_holds(expected, [remove(self.text, where)])

    def _first_that_holds(self, expected: Leaves, texts: Iterable[str]) -> str:
        """Return the first text with just these values: no other setting may move or change."""
        for text in texts:
            with suppress(ValueError):
                if leaves_of(_parse(self.path, text)) == expected:
                    return text
        problem = f"{self.path} is laid out in a way that cannot be edited safely"
        raise Failure(Exit.FILE, f"{problem}, so it was left alone. Edit it by hand.")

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

    def _encode(self, text: str) -> bytes:
        """Encode a text as this file was saved, with or without a byte order mark."""
        encoding = _encoding(self.saved)
        has_bom = (self.saved or b"").startswith(_BOM.encode(encoding))
        return (_BOM + text if has_bom else text).encode(encoding, "surrogateescape")

    def backups_holding(self, secret: str) -> list[Path]:
        """Return the earlier backups of this file in which a secret is written."""
        path = self.path.resolve()
        written = secret.encode(_encoding(self.saved))
        backups = path.parent.glob(f"{glob.escape(path.name)}.*.bak")
        return [backup for backup in backups if written in backup.read_bytes()]

    def replace(self, text: str, backup_text: str | None = None) -> Path | None:
        """Save `text` in the file's own encoding. Returns the backup, if there was a file.

        The backup holds the old text, or else `backup_text`, from which secrets have been taken.
        """
        path = self.path.resolve()  # so that a link stays a link
        data = self._encode(text)
        path.parent.mkdir(parents=True, exist_ok=True)
        backup = None
        if self.saved is not None:
            stamp = datetime.now().astimezone().strftime("%Y%m%d-%H%M%S")
            old = self._encode(backup_text or self.text)
            backup = _write_beside(path, old, prefix=f"{path.name}.{stamp}-", suffix=".bak")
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


def _edit_toml(text: str, edit: Callable[[Any], None]) -> str:
    """Return TOML text after `edit` has changed its document. Comments and line ends stay."""
    crlf = "\r\n" in text and "\n" not in text.replace("\r\n", "")
    document = tomlkit.loads(text.replace("\r\n", "\n") if crlf else text)
    edit(document)
    return document.as_string().replace("\n", "\r\n") if crlf else document.as_string()


def _set_in_toml(text: str, changes: Leaves, new_table: Callable[[], Any]) -> str:
    """Set values in TOML text. `new_table` makes a table."""

    def set_all(document: Any) -> None:
        for (*parents, field), value in changes.items():
            table = document
            for name in parents:
                if name not in table:
                    table[name] = new_table()
                table = table[name]
            table[field] = value

    return _edit_toml(text, set_all)


def _remove_from_toml(text: str, where: tuple[str, ...]) -> str:
    """Remove a value or a table from TOML text."""

    def remove(table: Any) -> None:
        for name in where[:-1]:
            table = table[name]
        del table[where[-1]]

    return _edit_toml(text, remove)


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
