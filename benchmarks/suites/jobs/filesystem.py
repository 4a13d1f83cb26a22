"""Jobs on the files of published packages, with our server and the official one."""

import ast
import hashlib
import json
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from benchmarks.installs import npm, ours, pypi_files
from benchmarks.session import Session
from benchmarks.suites.jobs import OURS

PEER = "@modelcontextprotocol/server-filesystem"


def run(scores, folder):
    command = ours("filesystem") / "mcp-server-filesystem"
    script = npm(f"{PEER}@2026.8.31") / PEER / "dist/index.js"
    for job in (Rename, Requirements, FolderReport, Duplicates, SortBySize, OneSetting):
        package, inside = job.source
        source = pypi_files(package) / inside
        for side, play, start in (
            (OURS, job.ours, [command, "--journal", folder / "journal"]),
            ("Official", job.peer, ["node", script]),
        ):
            root = shutil.copytree(source, folder / "project")
            with Session(*start, root) as session:
                scores.play(job.name, side, session, job.task, play)
            assert contents(root) == job.expected(contents(source)), (job.name, side)
            shutil.rmtree(root)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def all_pages(chat, tool, **arguments):
    """Our whole answer, which may take several calls."""
    pages = [chat.call(tool, **arguments)]
    while more := re.search(r"Continue with offset=(\d+)", pages[-1]):
        pages.append(chat.call(tool, **arguments, offset=int(more[1])))
    return "\n".join(pages)


def peer_reads_python(chat):
    """The peer cannot search inside files, so it reads them all."""
    found = chat.call("search_files", path=".", pattern="**/*.py").split("\n")
    paths = [path.partition("/project/")[2] for path in found]
    texts = chat.call("read_multiple_files", paths=paths).split("\n\n---\n")
    return {path: text.removeprefix(f"{path}:\n") for path, text in zip(paths, texts, strict=True)}


def peer_sizes(chat):
    """Each file's size as the peer shows it, and every folder. A level takes one turn."""
    sizes, folders, level = {}, [], [PurePosixPath()]
    while level:
        replies = chat.turn([("list_directory_with_sizes", {"path": str(one)}) for one in level])
        below = []
        for folder, reply in zip(level, replies, strict=True):
            below += [folder / name for name in re.findall(r"\[DIR\] (\S+)", reply)]
            rows = re.findall(r"\[FILE\] (\S+) +(.+)", reply)
            sizes |= {str(folder / name): size for name, size in rows}
        folders += below
        level = below
    return sizes, folders


def peer_bytes(size):
    number, unit = size.split()
    return float(number) * 1024 ** ["B", "KB", "MB"].index(unit)


def peer_moves(chat, moves):
    """It runs calls in the order in which they come here, so one turn is enough."""
    folders = sorted({str(PurePosixPath(new).parent) for new in moves.values()})
    calls = [("create_directory", {"path": folder}) for folder in folders]
    calls += [("move_file", {"source": old, "destination": new}) for old, new in moves.items()]
    chat.turn(calls)


def our_moves(chat, moves):
    chat.call("move_files", moves=[{"source": a, "destination": b} for a, b in moves.items()])


def moved(files, moves):
    return {moves.get(path, path): data for path, data in files.items()}


class Rename:
    name = "Rename a function in Cookiecutter"
    source = "cookiecutter==2.6.0", "cookiecutter"
    old, new = "make_sure_path_exists", "ensure_folder"
    task = f"Rename the function {old} to {new}, everywhere in this package."

    @classmethod
    def ours(cls, chat):
        change = {"path": ".", "pattern": cls.old, "replacement": cls.new, "wholeWord": True}
        chat.call("replace_in_files", **change, dryRun=True)
        chat.call("replace_in_files", **change)

    @classmethod
    def peer(cls, chat):
        edit = {"oldText": cls.old, "newText": cls.new}  # it replaces the first that is left
        counts = {path: text.count(cls.old) for path, text in peer_reads_python(chat).items()}
        edits = [{"path": path, "edits": [edit] * count} for path, count in counts.items() if count]
        chat.turn([("edit_file", arguments) for arguments in edits])

    @classmethod
    def expected(cls, files):
        old, new = cls.old.encode(), cls.new.encode()
        return {path: re.sub(rb"\b%b\b" % old, new, data) for path, data in files.items()}


class Requirements:
    name = "List what HTTPie imports"
    source = "httpie==3.2.4", "httpie"
    task = (
        "Write imports.txt: each module from outside httpie and the standard library that this"
        " code imports anywhere, sorted, one on a line."
    )
    _IMPORT = r"^\s*(import \w|from \w\S* import)"

    @classmethod
    def ours(cls, chat):
        found = all_pages(chat, "grep", pattern=cls._IMPORT, glob=["*.py"])
        cls._write(chat, re.findall(r"^\d+:\s*(?:import|from) (\w+)", found, re.MULTILINE))

    @classmethod
    def peer(cls, chat):
        cls._write(chat, cls._imported(peer_reads_python(chat).values()))

    @classmethod
    def expected(cls, files):
        sources = [data for path, data in files.items() if path.endswith(".py")]
        return files | {"imports.txt": cls._text(cls._imported(sources)).encode()}

    @staticmethod
    def _imported(sources):
        for node in (node for source in sources for node in ast.walk(ast.parse(source))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]

    @staticmethod
    def _text(modules):
        outside = set(modules) - sys.stdlib_module_names - {"httpie"}
        return "".join(f"{name}\n" for name in sorted(outside))

    @classmethod
    def _write(cls, chat, modules):
        chat.call("write_file", path="imports.txt", content=cls._text(modules))


class FolderReport:
    name = "Report on Sphinx's themes folder"
    source = "sphinx==8.1.3", "sphinx/themes"
    task = (
        "Write report.json: the number of files and of folders here, their size in all to the"
        " nearest 10 KB, and the number of files with each extension."
    )

    @classmethod
    def ours(cls, chat):
        found = all_pages(chat, "search_files", path=".", pattern="*", details=True)
        rows = re.findall(r"^(\d+) \S+ (.+)", found, re.MULTILINE)
        folders = re.findall(r"/$", found, re.MULTILINE)
        report = cls._text({path: int(size) for size, path in rows}, len(folders))
        chat.call("write_file", path="report.json", content=report)

    @classmethod
    def peer(cls, chat):
        sizes, folders = peer_sizes(chat)
        report = cls._text({path: peer_bytes(size) for path, size in sizes.items()}, len(folders))
        chat.call("write_file", path="report.json", content=report)

    @classmethod
    def expected(cls, files):
        folders = {folder for path in files for folder in PurePosixPath(path).parents[:-1]}
        report = cls._text({path: len(data) for path, data in files.items()}, len(folders))
        return files | {"report.json": report.encode()}

    @staticmethod
    def _text(sizes, folders):
        kinds = Counter(PurePosixPath(path).suffix for path in sizes)
        kilobytes = int(round(sum(sizes.values()) / 1024, -1))
        report = {"files": len(sizes), "folders": folders, "KB": kilobytes, "kinds": kinds}
        return json.dumps(report, sort_keys=True)


class Duplicates:
    name = "Set aside the copies in Docutils' writers"
    source = "docutils==0.21.2", "docutils/writers"
    task = (
        "Some files here have the same content. Keep the first of each set by path, and move the"
        " others into copies/, under the same path."
    )

    @classmethod
    def ours(cls, chat):
        found = all_pages(chat, "search_files", path=".", pattern="*", duplicates=True)
        groups = [group.split() for group in re.split(r"\[.*\]", found)]
        our_moves(chat, cls._moves(groups))

    @classmethod
    def peer(cls, chat):
        sizes, _ = peer_sizes(chat)
        alike = [path for group in cls._groups(sizes) for path in group]
        replies = chat.call("read_multiple_files", paths=alike).split("\n---\n")
        texts = {path: text.removeprefix(path) for path, text in zip(alike, replies, strict=True)}
        peer_moves(chat, cls._moves(cls._groups(texts)))

    @classmethod
    def expected(cls, files):
        digests = {path: hashlib.sha256(data).digest() for path, data in files.items()}
        moves = cls._moves(cls._groups(digests))
        assert moves
        return moved(files, moves)

    @staticmethod
    def _groups(values):
        groups = defaultdict(list)
        for path, value in values.items():
            groups[value].append(path)
        return [group for group in groups.values() if len(group) > 1]

    @staticmethod
    def _moves(groups):
        return {path: f"copies/{path}" for group in groups for path in sorted(group)[1:]}


class SortBySize:
    name = "Sort Django's icons by size"
    source = "django==5.1.4", "django/contrib/admin/static/admin/img"
    task = (
        "Move the SVG files at the top into small/ (under 400 bytes), medium/ (up to 700) and"
        " large/."
    )

    @classmethod
    def ours(cls, chat):
        rows = re.findall(r"(\d+) (.+\.svg)", chat.call("list_directory_with_sizes", path="."))
        our_moves(chat, cls._moves({name: int(size) for size, name in rows}))

    @classmethod
    def peer(cls, chat):
        rows = re.findall(r"(\S+\.svg) +(.+)", chat.call("list_directory_with_sizes", path="."))
        peer_moves(chat, cls._moves({name: peer_bytes(size) for name, size in rows}))

    @classmethod
    def expected(cls, files):
        icons = [path for path in files if path.endswith(".svg") and "/" not in path]
        return moved(files, cls._moves({name: len(files[name]) for name in icons}))

    @staticmethod
    def _moves(sizes):
        def folder(size):
            if size < 400:
                return "small"
            return "medium" if size <= 700 else "large"

        return {name: f"{folder(size)}/{name}" for name, size in sizes.items()}


class OneSetting:
    name = "Change one setting in Django's template"
    source = "django==5.1.4", "django/conf/project_template"
    path = "project_name/settings.py-tpl"
    task = f"In {path}, set the time zone to Europe/Paris."

    @classmethod
    def ours(cls, chat):
        cls._edit(chat, chat.call("grep", path=cls.path, pattern="time.?zone", ignoreCase=True))

    @classmethod
    def peer(cls, chat):
        cls._edit(chat, chat.call("read_text_file", path=cls.path))

    @classmethod
    def expected(cls, files):
        return files | {cls.path: files[cls.path].replace(b"'UTC'", b"'Europe/Paris'")}

    @classmethod
    def _edit(cls, chat, seen):
        old = re.search(r"TIME_ZONE = (.*)", seen)[1]
        chat.call("edit_file", path=cls.path, edits=[{"oldText": old, "newText": "'Europe/Paris'"}])
