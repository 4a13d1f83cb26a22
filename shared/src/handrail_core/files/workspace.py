"""The folders that are being served, and the rules that apply in them."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from handrail_core import windows
from handrail_core.errors import DeniedError, InvalidInputError
from handrail_core.files.globs import Globs
from handrail_core.files.ignores import Ignores
from handrail_core.files.walk import Walker
from handrail_core.sandbox.jail import Jail, Location, Root
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.protected import GIT_CONFIG, SECRETS, autorun_rule, own_state_rules
from handrail_core.sandbox.rules import Access, Rule, folded, lies_in, with_slashes

_LOCAL_DISKS = ("btrfs", "ext4", "f2fs", "overlay", "rootfs", "tmpfs", "xfs", "zfs")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Policy:
    """What the user allowed and denied at the start. It applies whatever the roots are."""

    deny: Sequence[str] = ()
    allow_secrets: bool = False
    allow_git_config: bool = False
    own_files: Sequence[str] = ()
    """This server's own files that may lie outside Handrail's usual folders, such as its log."""
    allow_autorun: bool = False

    def rules(self, roots: Sequence[str]) -> list[Rule]:
        """Build the jail's rules for these roots."""
        rules = [_deny_rule(self.deny, roots)] if self.deny else []
        # A rule that hides something slows every walk, so only those that can apply are kept.
        for own, rule in own_state_rules(self.own_files).items():
            if any(_overlap(own, folded(root)) for root in roots):
                rules.append(rule)
        if not self.allow_secrets:
            rules.append(SECRETS)
        if not self.allow_git_config:
            rules.append(GIT_CONFIG)
        if not self.allow_autorun:
            rules.append(autorun_rule(roots))
        return rules


def _overlap(first: str, second: str) -> bool:
    """Return whether one of two paths is the other, or is inside it."""
    return lies_in(first, second) or lies_in(second, first)


def _deny_rule(globs: Sequence[str], roots: Sequence[str]) -> Rule:
    """Build the rule for `--deny`. It covers what the globs match, and everything below that."""
    root_patterns = [_escape_glob(folded(root)).rstrip("/") for root in roots]
    patterns = []
    for glob in globs:
        for pattern in _absolute_patterns(glob, root_patterns):
            patterns += [pattern, f"{pattern}/**"]
    denied = Globs.typed(patterns)

    def select(paths: list[str]) -> set[str]:
        return denied.select("", [path.removeprefix("/") for path in paths])

    reason = "is kept from this server by --deny"
    return Rule(Access.ALL, lambda path: select([path]), reason, may_match=select)


def _absolute_patterns(glob: str, root_patterns: list[str]) -> Iterator[str]:
    """Yield an absolute pattern for each way to read a glob, since all of them are denied.

    A glob may also be a plain name that holds brackets. An absolute one may go through a link, or
    may be meant to start at a root.
    """
    if glob.startswith("!") or not glob.strip("./ "):
        raise InvalidInputError(f"--deny {glob!r} names nothing to deny.")
    path = os.path.expanduser(glob)
    is_absolute = os.path.isabs(path)
    spellings = (path, os.path.realpath(path)) if is_absolute else (path,)
    readings = {folded(spelling).removeprefix("./").rstrip("/") for spelling in spellings}
    for pattern in readings | {_escape_glob(reading) for reading in readings}:
        if is_absolute:
            yield pattern
        for root in root_patterns:
            yield root + pattern if is_absolute else f"{root}/**/{pattern}"


def _escape_glob(path: str) -> str:
    """Return a glob that matches exactly this path."""
    return re.sub(r"[][\\{}()*?]", r"\\\g<0>", path)


def usable_roots(
    paths: Sequence[str], *, read_only: bool = False, required: bool = False
) -> list[Root]:
    """Return a root for each path that is a directory.

    A missing one, as on an unplugged disk, is skipped with a warning unless it is `required`.
    """
    roots = []
    for path in paths:
        if os.path.isdir(plain_path(path)):
            roots.append(Root(path, read_only))
        elif required:
            raise InvalidInputError(f"{path!r} is not a directory.")
        else:
            logger.warning("%r is not a directory, and is left out.", path)
    return roots


class Workspace:
    """A jail whose roots can be replaced, with the ignore rules for walking it.

    With no roots it refuses everything, until the roots of a client are set.
    """

    def __init__(self, roots: Sequence[Root], policy: Policy | None = None) -> None:
        self._policy = policy or Policy()
        self.set_roots(roots)

    def set_roots(self, roots: Sequence[Root]) -> None:
        """Serve these roots from now on. Calls that are running keep the old ones."""
        jail = Jail(roots, rules=())
        paths = [root.path for root in jail.roots]
        jail.rules = tuple(self._policy.rules(paths))
        self._inherited = {
            path: Ignores.above(path, ignore_case=jail.ignores_case(path)) for path in paths
        }
        self._jail = jail
        for refusal in jail.refused_roots.values():
            logger.warning("%s", refusal)
        self.is_local = _on_local_disks(paths)
        """Whether every root is known to be on a local disk, and not on a network."""

    @property
    def roots(self) -> Sequence[Root]:
        """The folders that are being served."""
        return self._jail.roots

    @property
    def jail(self) -> Jail:
        """The jail around the roots. Asking for it raises if there are none."""
        if not self.roots and self._jail.refused_roots:
            raise next(iter(self._jail.refused_roots.values())).with_traceback(None)
        if not self.roots:
            raise DeniedError(
                "no directory is allowed: none was given as an argument or as a client's root.",
                "The user must add one to the server's arguments.",
            )
        return self._jail

    def is_folder(self, path: str) -> bool:
        """Return whether a path is a folder."""
        with self.jail.locate(path, Access.SEE) as location:
            return location.is_folder

    @contextmanager
    def walk(
        self, path: str, exclude: Sequence[str] = (), *, skip_ignored: bool = False
    ) -> Iterator[Walker]:
        """Yield a walker for the folder at `path`, which leaves out what `exclude` matches."""
        with self.jail.locate(path, Access.SEE) as top:
            if top.status and not top.is_folder:
                raise InvalidInputError(f"{top.path!r} is not a directory.", "Read it as a file.")
            ignores = self._inherited.get(top.trail[0].path, Ignores()) if skip_ignored else None
            with Walker(top, ignores, globs_below(top, exclude)) as walker:
                yield walker


def _on_local_disks(roots: Sequence[str]) -> bool:
    """Return whether all the roots are known to be on local disks."""
    if sys.platform == "win32":
        return all(map(windows.is_on_fixed_drive, roots))
    if sys.platform == "darwin":
        return all(os.stat(root).st_dev == os.stat("/Users").st_dev for root in roots)
    try:
        with open("/proc/self/mounts", "rb") as table:
            mounts = [os.fsdecode(row).split(" ") for row in table]
    except OSError:
        return False
    for _, mount_point, file_system, *_ in mounts:
        place = mount_point.replace(r"\040", " ")
        if file_system not in _LOCAL_DISKS and any(_overlap(root, place) for root in roots):
            return False
    return True


def globs_below(top: Location | Walker, globs: Sequence[str]) -> Globs | None:
    """Parse globs for the paths below `top`, or return None if there are none.

    A glob may also start with the whole path of `top`. It ignores case if the disk does. On Windows
    a backslash separates names, and `[[]` matches a bracket.
    """
    start = top.path.rstrip("/")
    relative = []
    for glob in map(with_slashes, globs):
        is_whole = top.jail.comparable(glob).startswith(top.jail.comparable(start) + "/")
        relative.append(glob[len(start) :] if is_whole else glob)
    if not any(relative):
        return None
    return Globs.typed(relative, ignore_case=top.jail.ignores_case(top.path))
