"""Reads the facts about a path that `get_file_info` shows."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass

from handrail_core import HandrailError, Jail
from handrail_core.sandbox.folder import is_link
from handrail_core.sandbox.rules import Access
from handrail_filesystem.read.textfile import TextFile


@dataclass
class Details:
    """What is known about a file, a directory or a link."""

    status: os.stat_result
    """For a link this is the status of its target, unless the link is broken."""
    link_target: str | None = None
    text: TextFile | None = None
    """The file's encoding and line ends, if it is a regular file that may be read."""


def read_details(jail: Jail, path: str) -> Details:
    """Return a path's details. For a secret file, they say nothing about its content."""
    with jail.locate(path, Access.SEE, follow=False) as entry:
        details = Details(entry.existing())
        if is_link(details.status):
            details.link_target = entry.folder.read_link(entry.name)
    with jail.locate(path, Access.SEE) as target:
        details.status = target.status or details.status
    if stat.S_ISREG(details.status.st_mode):
        with suppress(HandrailError), jail.open(path) as file:
            details.text = TextFile(file)
    return details
