"""What Word, Excel and PowerPoint have in common: text in shapes, charts and diagrams."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    Link,
    attribute,
    tag_of,
)
from handrail_core.documents.parsers.cells import saved_number_text
from handrail_core.documents.parsers.effects import (
    LOWERED,
    PLAIN,
    PRIVATE_SIGNS,
    RAISED,
    Effects,
    sign_font,
    write_runs,
)
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.numbering import check_mark, spell
from handrail_core.documents.parsers.result import table

TRUE = ("1", "true")
_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_MAX_DEPTH = 9

Links = Mapping[str, Link]


def shapes(root: Element, links: Links) -> Iterator[str]:
    """Yield the text of each shape, table and picture, and then the lines that join shapes."""
    texts: dict[str, str] = {}
    for shape in root.iter("{*}sp", "{*}tbl", "{*}pic"):
        if next(shape.iterancestors("{*}Fallback"), None) is not None:
            continue  # a copy for older programs
        if tag_of(shape) == "tbl":
            rows = [row.findall("{*}tc") for row in shape.iterfind("{*}tr")]
            yield table([[shape_text(cell, links) for cell in row] for row in rows]) + "\n"
            continue
        about = next(shape.iter("{*}cNvPr"), None)
        text = shape_text(shape, links)
        if tag_of(shape) == "pic" and (description := attribute(about, "descr")):
            text = f"![{_on_one_line(description)}]"
        if about is not None:
            texts[about.get("id", "")] = _on_one_line(text)
            text = _linked(text, about, links)
        if not text:
            continue
        if attribute(about, "hidden") in TRUE:
            text = f"(hidden) {text}"
        is_title = placeholder(shape) in ("title", "ctrTitle")
        yield f"# {_on_one_line(text)}" if is_title else text
    yield from _connectors(root, texts)


def placeholder(shape: Element) -> str:
    """Return the kind of placeholder that a shape is, or nothing if it is none."""
    found = next(shape.iter("{*}ph"), None)
    return "" if found is None else found.get("type", "body")


def _connectors(root: Element, texts: Mapping[str, str]) -> Iterator[str]:
    """Yield each line between two shapes with text, as in a flow chart."""
    for line in root.iter("{*}cxnSp"):
        start = texts.get(attribute(line.find(".//{*}stCxn"), "id"))
        end = texts.get(attribute(line.find(".//{*}endCxn"), "id"))
        head = "" if attribute(line.find(".//{*}headEnd"), "type", "none") == "none" else "<"
        tail = "" if attribute(line.find(".//{*}tailEnd"), "type", "none") == "none" else ">"
        if start and end:
            yield f"Connector: {start} {head}--{tail} {end}"


def shape_text(shape: Element, links: Links) -> str:
    """Return the paragraphs inside an element, with their indents and numbers."""
    lines = []
    items: Counter[int] = Counter()
    for paragraph in shape.iter("{*}p"):
        text = write_runs(_runs(paragraph, links)).strip()
        if not text:
            continue
        properties = next(paragraph.iterchildren("{*}pPr"), None)
        depth = min(int(attribute(properties, "lvl", "0")), _MAX_DEPTH)
        settings = {} if properties is None else {tag_of(one): one for one in properties}
        numbered = settings.get("buAutoNum")
        for level in list(items):
            if level > depth or (level == depth and numbered is None):
                del items[level]
        if numbered is not None:
            style = _NUMBER_STYLES.get(numbered.get("type", "")[: len("alphaLc")], "")
            text = f"{spell(int(numbered.get('startAt', 1)) + items[depth], style)}. {text}"
            items[depth] += 1
        elif "buChar" in settings:
            font = attribute(settings.get("buFont"), "typeface")
            text = f"{check_mark(settings['buChar'].get('char', ''), font)} {text}".lstrip()
        lines.append("  " * depth + text)
    return "\n".join(lines)


def _runs(paragraph: Element, links: Links) -> Iterator[tuple[str, Effects]]:
    for run in paragraph:
        match tag_of(run):
            case "br":
                yield "\n", PLAIN
            case "m":
                yield f"${equation(run)}$", PLAIN
            case "r" | "fld":
                text = "".join(piece.text or "" for piece in run.iterchildren("{*}t"))
                properties = next(run.iterchildren("{*}rPr"), None)
                if properties is None:
                    yield text, PLAIN
                else:
                    yield _linked(text, properties, links), _effects(properties, text)


def _effects(properties: Element, text: str) -> Effects:
    baseline = float(properties.get("baseline", "0").removesuffix("%"))
    shift = RAISED if baseline > 0 else LOWERED if baseline < 0 else 0
    fonts = {tag_of(one): one.get("typeface", "") for one in properties}
    is_signs = all(ord(character) in PRIVATE_SIGNS for character in text.replace(" ", ""))
    font = fonts.get("sym", "") if is_signs else ""
    is_struck = properties.get("strike", "noStrike") != "noStrike"
    return Effects(shift, is_struck, sign_font(font or fonts.get("latin", "")))


def _linked(text: str, properties: Element, links: Links) -> str:
    """Add the target of the link that a run or a shape has."""
    link = links.get(attribute(next(properties.iterchildren("{*}hlinkClick"), None), "id"))
    if link and link.kind == "hyperlink" and link.target != text and link.target[:1] != "#":
        return f"[{text}]({link.target})"
    return text


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def charts_and_diagrams(archive: Archive, name: str) -> Iterator[str]:
    """Yield the charts and the SmartArt that a part links to."""
    for chart in archive.linked(name, "chart", "chartEx"):
        yield _chart(archive.xml(chart))
        for drawn_on_it in archive.linked(chart, "chartUserShapes"):
            yield from shapes(archive.xml(drawn_on_it), archive.links(drawn_on_it))
    for diagram in archive.linked(name, "diagramData"):
        yield "\n".join(["Diagram:", *_diagram(archive.xml(diagram), archive.links(diagram))])


def _diagram(root: Element, links: Links) -> Iterator[str]:
    """Yield the items of SmartArt in their order, each indented under its parent."""
    texts = {
        point.get("modelId"): _on_one_line(shape_text(point, links)) for point in root.iter("{*}pt")
    }
    joins = [join for join in root.iter("{*}cxn") if join.get("type", "parOf") == "parOf"]
    children = defaultdict(list)
    for join in sorted(joins, key=lambda join: int(join.get("srcOrd", 0))):
        children[join.get("srcId")].append(join.get("destId"))

    def outline(point: str | None, depth: int) -> Iterator[str]:
        if text := texts.pop(point, ""):
            yield f"{'  ' * depth}- {text}"
        for child in children.pop(point, ()):
            yield from outline(child, depth + 1 if text else depth)

    has_parent = {join.get("destId") for join in joins}
    for top in [point for point in texts if point not in has_parent]:
        yield from outline(top, 0)


def _chart(root: Element) -> str:
    """Write a chart's titles, and the values that it saved, with a row for each series."""
    is_1904 = attribute(root.find("{*}date1904"), "val") in TRUE
    rows: list[list[str]] = []
    labels: list[str] = []
    for series in root.iter("{*}ser", "{*}series"):
        name = " ".join(part.text or "" for part in series.iterfind("{*}tx//{*}v"))
        axes = {axis: _points(data, is_1904=is_1904) for axis, data in _axes(root, series)}
        own_labels = axes.pop("cat", None) or axes.pop("xVal", [])
        if own_labels != labels:
            labels = own_labels
            rows.append(["", *labels])
        for axis, values in axes.items():
            rows.append([f"{name} (size)" if axis == "bubbleSize" else name, *values])
    from_cells = [title.findtext("{*}tx//{*}v", "") for title in root.iter("{*}title")]
    units = [f"an axis in {attribute(unit, 'val')}" for unit in root.iter("{*}builtInUnit")]
    titles = dict.fromkeys(filter(None, [*from_cells, *shape_text(root, {}).splitlines(), *units]))
    return f"Chart: {'; '.join(titles)}".strip() + f"\n{table(rows)}"


def _axes(chart: Element, series: Element) -> Iterator[tuple[str, Element]]:
    """Yield the data of a series by axis. Newer kinds, such as waterfalls, keep them apart."""
    for data in series.iterchildren("{*}cat", "{*}xVal", "{*}val", "{*}yVal", "{*}bubbleSize"):
        yield tag_of(data), data
    for shared in chart.iterfind("{*}chartData/{*}data"):
        if shared.get("id") == attribute(series.find("{*}dataId"), "val"):
            yield from ((data.get("type", ""), data) for data in shared)


def _points(data: Element, *, is_1904: bool) -> list[str]:
    """Return the values along one axis, with an empty text for a gap."""
    holder = next(data.iter("{*}numCache", "{*}numLit"), data)
    is_numbers = holder is not data or tag_of(data) == "numDim"
    code = holder.findtext("{*}formatCode") or attribute(data.find("{*}lvl"), "formatCode")
    points: dict[int, str] = {}
    for point in data.iter("{*}pt"):
        index = int(point.get("idx", 0))
        text = point.findtext("{*}v") or point.text or ""
        if is_numbers:
            text = saved_number_text(text, point.get("formatCode", code), is_1904=is_1904)
        points[index] = f"{points.get(index, '')} {text}".strip()
    return [points.get(index, "") for index in range(max(points, default=-1) + 1)]
