"""The ZIP of XML files that Office, OpenDocument and EPUB documents are."""

import functools
import io
import posixpath
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from handrail_core.documents.parsers.compound import unlocked
from handrail_core.documents.parsers.result import check_number
from handrail_core.errors import InvalidInputError, TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES

Element: TypeAlias = etree._Element  # noqa: SLF001  (lxml's documented name for it)

MAX_XML_BYTES = 50 << 20
"""The most that is parsed into a tree at once. A tree takes over ten times the size."""
_PICTURE = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|emf|wmf|svg)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


class Link(NamedTuple):
    """A relationship from one part of an Office file to another, or to a URL."""

    kind: str
    target: str


class Archive(zipfile.ZipFile):
    """A document's ZIP, in memory."""

    def __init__(self, data: bytes) -> None:
        try:
            super().__init__(io.BytesIO(unlocked(data)))
        except zipfile.BadZipFile:
            if not data.startswith(b"PK"):
                raise InvalidInputError("it is in an old Office format.") from None
            raise InvalidInputError(
                "it is damaged or cut short: the list of its parts, at its end, is missing.",
                "Get a whole copy of it.",
            ) from None
        # Some programs write a name in another case than the links to it, or with backslashes.
        self._parts = {_part_key(part.filename): part for part in self.infolist()}
        self._links: dict[str, dict[str, Link]] = {}

    def getinfo(self, name: str) -> zipfile.ZipInfo:
        """Return a part's entry, by which `open` and `read` find it."""
        return self._parts.get(_part_key(name)) or super().getinfo(name)

    def main_part(self, usual_name: str) -> str:
        """Return the name of an Office file's document, workbook or presentation."""
        return next(iter(self.linked("", "officeDocument")), usual_name)

    def has(self, name: str) -> bool:
        """Return whether there is a part with this name."""
        return _part_key(name) in self._parts

    def xml(self, name: str) -> Element:
        """Parse one part."""
        if self.getinfo(name).file_size > MAX_XML_BYTES:
            raise TooLargeError(f"a part of it unpacks to over {MAX_XML_BYTES >> 20} MB.")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(_without_outlines(self.read(name)), parser)

    def links(self, name: str = "") -> dict[str, Link]:
        """Return the relationships of an Office file's part by their ids, or the file's own."""
        if name not in self._links:
            self._links[name] = dict(self._read_links(name))
        return self._links[name]

    def _read_links(self, name: str) -> Iterator[tuple[str, Link]]:
        listing = links_part(name)
        for item in self.xml(listing) if self.has(listing) else ():
            kind = item.get("Type", "").rpartition("/")[2]
            target = item.get("Target", "")
            if kind != "hyperlink":
                target = resolve(name, target)
            yield item.get("Id", ""), Link(kind, target)

    def linked(self, name: str, *kinds: str) -> list[str]:
        """Return the parts of these kinds that a part links to."""
        targets = (link.target for link in self.links(name).values() if link.kind in kinds)
        return [target for target in dict.fromkeys(targets) if self.has(target)]

    def pictures(self) -> list[str]:
        """Return the pictures, in the order of the numbers in their names."""
        names = [name for name in self.namelist() if _PICTURE.search(name)]
        names = [name for name in names if "thumbnail" not in name.lower()]
        return sorted(names, key=_with_padded_numbers)


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def _without_outlines(xml: bytes) -> bytes:
    """Cut out the points of free-form shapes. They hold no text, and can be most of a slide."""
    first, *others = xml.split(b"<a:custGeom>")
    return b"".join([first, *(piece.rpartition(b"</a:custGeom>")[2] for piece in others)])


def _part_key(name: str) -> str:
    return name.replace("\\", "/").lower()


def links_part(name: str) -> str:
    """Return the name of the part that lists another's relationships."""
    folder, base = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{base}.rels")


def picture(data: bytes, number: int) -> bytes:
    """Return one of a document's pictures, as it is stored."""
    archive = Archive(data)
    names = archive.pictures()
    check_number(number, len(names), "picture")
    if archive.getinfo(names[number - 1]).file_size > MAX_ANSWER_BYTES:
        raise TooLargeError(f"the picture is over {MAX_ANSWER_BYTES >> 20} MB.")
    return archive.read(names[number - 1])


def resolve(base: str, target: str) -> str:
    """Return the name of the part that a link in the part `base` points to."""
    path = posixpath.join("/", posixpath.dirname(base), unquote(target))
    return posixpath.normpath(path).lstrip("/")


def tag_of(element: Element) -> str:
    """Return a tag without its namespace, which differs between a format's versions."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """Return an attribute in any namespace."""
    for key, value in () if element is None else element.items():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return default


def value_at(element: Element, path: str, default: str = "") -> str:
    """Return the `val` of the element at a path such as `pPr/pStyle`."""
    return attribute(element.find("{*}" + path.replace("/", "/{*}")), "val", default)


def with_missed_text(markdown: str, pieces: Iterable[str]) -> str:
    """Append the pieces of a source's text that a library has passed over, so that none is lost."""
    shown = _folded(markdown)
    words = set(_WORD.findall(shown))

    @functools.cache
    def is_missing(word: str) -> bool:  # a piece may be only part of a word
        return word not in words and word not in shown

    missed = [text for text in pieces if any(map(is_missing, _WORD.findall(_folded(text))))]
    if not missed:
        return markdown
    return f"{markdown}\n\nOther text: {'; '.join(dict.fromkeys(missed))}"


def _folded(text: str) -> str:
    """Return a text without case, and with raised digits as plain ones."""
    return unicodedata.normalize("NFKC", text).casefold()
