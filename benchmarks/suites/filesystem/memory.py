"""Peak memory on huge inputs, with the default options."""

import os


def missed_edit(report, root, start):
    (root / "short.txt").write_text("ab\n" * 10_000_000)
    with start(root) as our:
        for old in ("absent", "ab\n  ab\nb"):
            arguments = {"path": "short.txt", "edits": [{"oldText": old, "newText": ""}]}
            assert our.request("tools/call", name="edit_file", arguments=arguments)["isError"]
        work = "Peak memory: a missed edit in 30 MB of short lines"
        report.measure(work, "MB", our.peak_megabytes())
    (root / "short.txt").unlink()


def huge_file(report, root, start):
    block = b"2026-01-01T00:00:00Z INFO a request was served in 12 ms, and all is well\n" * 14_000
    with (root / "huge.log").open("wb") as file:
        file.writelines([block] * 1051 + [b"the end\n"])
    last = 14_000 * 1051 + 1
    with start(root) as our:
        assert "Continue with offset=" in our.call("read_text_file", path="huge.log")
        assert our.call("read_text_file", path="huge.log", offset=last) == "the end\n"
        assert our.call("read_text_file", path="huge.log", tail=10**7).endswith("the end")
        assert our.call("grep", path="huge.log", pattern="the end").endswith(f"{last}:the end")
        report.measure("Peak memory: read and grep 1 GB", "MB", our.peak_megabytes())
    (root / "huge.log").unlink()


def many_files(report, root, start):
    """All in one folder, which is the hardest shape. Hard links are the quickest files to make."""
    (top := root / "many").mkdir()
    for number in range(500_000):
        path = f"{top}/file_{number}.txt"
        if number % 1000 == 0:
            (original := top / f"file_{number}.txt").write_text("text\n")
        else:
            os.link(original, path)
    with start(top) as our:
        assert our.call("search_files", path=".", pattern="*_499999.*") == "file_499999.txt"
        assert "more results. Continue" in our.call("search_files", path=".", pattern="*")
        assert "more at the top" in our.call("directory_tree", path=".")
        assert "500,000 files" in our.call("list_directory_with_sizes", path=".", sortBy="size")
        assert our.call("grep", pattern="absent") == "[No matches in 500,000 files.]"
        work = "Peak memory: search, tree, list and grep 500,000 files"
        report.measure(work, "MB", our.peak_megabytes(children=False))
        report.measure("The same, with the workers of `grep`", "MB", our.peak_megabytes())
