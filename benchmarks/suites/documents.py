"""The filesystem server's documents beside MarkItDown, and on files that are too heavy.

`HANDRAIL_DOCUMENTS` names a folder of public test files. Both sides are warm, and neither has seen
the file before.
"""

import json
import os
import re
import shutil
import subprocess
import time
import unicodedata
import zipfile
from collections import defaultdict
from pathlib import Path

import pypdfium2
from lxml import etree

from benchmarks.installs import ours, pypi_programs
from benchmarks.session import Session
from tests.sample_documents import docx, paragraph, pdf, row, xlsx
from tests.sample_documents import run as text_run

COMPARED = ("docx", "xlsx", "pptx", "pdf")
ALSO_READ = ("xls", "xlsm", "odt", "ods", "odp", "epub", "ipynb")
DEADLINE_SECONDS = 3
TEXT_PARTS = re.compile(
    r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml"
    r"|ppt/(slides|notesSlides)/\w+\.xml|xl/sharedStrings\.xml"
)
PEER = """
import json, sys, time
from markitdown import MarkItDown
converter, seen, results = MarkItDown(), set(), {}
for path in sys.argv[1:]:
    try:
        if (kind := path.rpartition(".")[2]) not in seen:
            seen.add(kind)
            converter.convert(path)
        started = time.perf_counter()
        results[path] = converter.convert(path).markdown, time.perf_counter() - started
    except Exception:
        pass
print(json.dumps(results))
"""


def words(text):
    """Runs of letters, and runs of digits. A superscript is a word of its own."""
    return set(re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", text).casefold()))


def words_in_file(path):
    """The words of an Office file's XML, or PDFium's own for a PDF, without our passes."""
    if path.suffix == ".pdf":
        pages = pypdfium2.PdfDocument(path)
        return words(" ".join(page.get_textpage().get_text_range() for page in pages))
    texts = []
    with zipfile.ZipFile(path) as archive:
        for name in filter(TEXT_PARTS.fullmatch, archive.namelist()):
            for element in etree.fromstring(archive.read(name)).iter():
                tag = str(element.tag).rpartition("}")[2]
                if tag == "t":
                    texts.append(element.text or "")
                elif tag in ("p", "si", "br", "cr", "tab", "noBreakHyphen", "sym", "rPh"):
                    texts.append(" ")
    return words("".join(texts))


def serve(folder, *options):
    command = ours("filesystem") / "mcp-server-filesystem"
    return Session(command, folder, "--read-only", "--max-output", 30_000_000, *options)


def read(session, path):
    """The reply, whether it is a refusal, and the seconds that it took."""
    started = time.perf_counter()
    result = session.request("tools/call", name="read_text_file", arguments={"path": str(path)})
    return result["content"][0]["text"], result.get("isError"), time.perf_counter() - started


def compare(report, corpus, folder):
    files = {kind: sorted(corpus.rglob(f"*.{kind}")) for kind in (*COMPARED, *ALSO_READ)}
    python = pypi_programs("markitdown[docx,pdf,pptx,xlsx]==0.1.10") / "python"
    compared = [path for kind in COMPARED for path in files[kind]]
    peer = json.loads(subprocess.check_output([python, "-c", PEER, *compared]).splitlines()[-1])
    totals = defaultdict(lambda: [0, 0])
    refused = []
    with serve(corpus, folder) as session:
        for kind, paths in files.items():
            for path in paths[:1]:  # one more byte makes it another file, to warm up on
                warm = Path(shutil.copy(path, folder))
                warm.write_bytes(path.read_bytes() + b"\n")
                read(session, warm)
            for path in paths:
                text, is_refused, seconds = read(session, path)
                if is_refused:
                    refused.append(path.name)
                elif str(path) in peer:
                    peer_text, peer_seconds = peer[str(path)]
                    right = words_in_file(path)
                    lost = len(right - words(text)), len(right - words(peer_text))
                    for group in (kind, "all"):
                        for side, taken in enumerate((seconds, peer_seconds)):
                            totals[group, "ms"][side] += taken * 1000
                            totals[group, "words lost"][side] += lost[side]
    for (group, unit), (our, theirs) in sorted(totals.items()):
        report.compare(f"Reading {group}", unit, our, "MarkItDown", theirs)
    total = sum(map(len, files.values()))
    report.measure(f"Refused, of {total}: {', '.join(refused)}", "files", len(refused))


def heavy_files(report, folder):
    files = {
        "line-art.pdf": pdf("0 0 m 9 9 l S\n" * 12_000_000),
        "paragraphs.docx": docx(paragraph(text_run("x")) * 2_500_000),
        "one-cell.xlsx": xlsx({"S": row(1, "x" * 300_000_000)}),
        "ordinary.docx": docx(paragraph(text_run("fine"))),
    }
    with serve(folder, "--timeout", DEADLINE_SECONDS) as session:
        for name, data in files.items():
            (folder / name).write_bytes(data)
            text, is_refused, seconds = read(session, folder / name)
            outcome = text.partition(":")[0].lower() if is_refused else "read"
            report.measure(f"{name}: {outcome}", "s", seconds)
        peak = session.peak_megabytes(children=False)
        report.measure("The server's peak memory over those", "MB", peak)


def run(report, folder):
    if corpus := os.environ.get("HANDRAIL_DOCUMENTS"):
        compare(report, Path(corpus).resolve(), folder)
    heavy_files(report, folder)
