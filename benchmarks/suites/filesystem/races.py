"""What goes wrong when things happen at once."""

import json
import subprocess
import sys

SWAP = """
import os
while True:
    for name in ("real", "link"):
        os.rename(name, "swapped")
        os.rename("swapped", name)
"""
BATCH = 100


def lost_edits(report, root, *sessions):
    lost = []
    for session in sessions:
        (path := root / "list.txt").write_text("".join(f"<{n}>\n" for n in range(100)))
        edits = ([{"oldText": f"<{n}>", "newText": f"done {n}"}] for n in range(100))
        calls = [{"name": "edit_file", "arguments": {"path": str(path), "edits": e}} for e in edits]
        session.requests("tools/call", calls)
        lost.append(100 - path.read_text().count("done"))
    report.measure(f"Lost edits of 100 at once (Node: {lost[1]})", "", lost[0])


def escapes(report, root, our, peer):
    """Reads, listings and writes, while another process swaps their folder for a link out."""
    arena, outside = root / "arena", root.parent / "outside"
    for folder, mark in ((arena / "real", "stayed"), (outside, "escaped")):
        folder.mkdir(parents=True)
        (folder / "f").write_text(mark)
        (folder / mark).touch()
    (arena / "link").symlink_to(outside)
    folder = arena / "swapped"
    read = {"name": "read_text_file", "arguments": {"path": str(folder / "f")}}
    listing = {"name": "list_directory", "arguments": {"path": str(folder)}}
    edits = [{"oldText": "old", "newText": "new"}]
    write = {"name": "edit_file", "arguments": {"path": str(folder / "w"), "edits": edits}}
    batch = [read] * 70 + [listing] * 25 + [write] * 5

    def count(session, operations):
        escaped = stayed = 0
        for _ in range(operations // BATCH):
            (outside / "w").write_text("old")
            replies = [json.dumps(result) for result in session.requests("tools/call", batch)]
            escaped += sum("escaped" in reply for reply in replies)
            escaped += (outside / "w").read_text() != "old"
            stayed += sum("stayed" in reply for reply in replies)
        assert stayed, "no operation reached the real folder, so nothing was tested"
        return escaped

    with subprocess.Popen([sys.executable, "-c", SWAP], cwd=arena) as swapper:
        try:
            ours, theirs = count(our, 100_000), count(peer, 10_000)
        finally:
            swapper.kill()
    work = f"Escapes in 100,000 operations under a symlink swap (Node: {theirs:,} in 10,000)"
    report.measure(work, "", ours)
