"""The folders that are being served, and the rules that hold in them."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from handrail_core.errors import DeniedError, InvalidInputError
from handrail_core.files.globs import Globs
from handrail_core.files.ignores import Ignores
from handrail_core.files.walk import Walker
from handrail_core.sandbox.jail import Jail, Root
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.rules import GIT_CONFIG, SECRETS, Access, Rule, folded, keep_out, lies_in

_LOCAL_DISKS = ("btrfs", "ext4", "f2fs", "overlay", "rootfs", "tmpfs", "xfs", "zfs")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Policy:
    """What the user chose at the start. It holds whatever the roots are."""

    deny: Sequence[str] = ()
    allow_secrets: bool = False
    allow_git_config: bool = False
    own_files: Sequence[str] = ()
    """Such as a journal, an index or the audit log, which a root may happen to hold."""

    def rules(self, roots: Sequence[str]) -> list[Rule]:
        rules = [_deny_rule(self.deny, roots)] if self.deny else []
        for path in self.own_files:
            own = folded(os.path.realpath(path))
            if any(
                lies_in(own, root, "/") or lies_in(root, own, "/") for root in map(folded, roots)
            ):
                rules.append(keep_out(path, "is the server's own"))
        if not self.allow_secrets:
            rules.append(SECRETS)
        if not self.allow_git_config:
            rules.append(GIT_CONFIG)
        return rules


def _deny_rule(globs: Sequence[str], roots: Sequence[str]) -> Rule:
    """Where a glob can be read in two ways, both are denied."""
    places = [_literally(folded(root)).rstrip("/") for root in roots]
    whole = []
    for typed in globs:
        if typed.startswith("!") or not typed.strip("./ "):
            raise InvalidInputError(f"--deny {typed!r} names nothing to deny.")
        path = os.path.expanduser(typed)
        real = os.path.realpath(path) if os.path.isabs(path) else path
        readings = {folded(each).removeprefix("./").rstrip("/") for each in (path, real)}
        for pattern in readings | set(map(_literally, readings)):
            if os.path.isabs(path):
                whole += [pattern, *(at + pattern for at in places)]
            else:
                whole += [f"{at}/**/{pattern}" for at in places]
    denied = Globs.typed(pattern + below for pattern in whole for below in ("", "/**"))
    return Rule(
        Access.ALL,
        lambda path: denied.select("", [path.removeprefix("/")]),
        "is kept from this server by --deny",
        may_match=lambda paths: denied.select("", [path.removeprefix("/") for path in paths]),
    )


def _literally(path: str) -> str:
    return re.sub(r"[][\\{}()*?]", r"\\\g<0>", path)


def usable_roots(
    paths: Sequence[str], *, read_only: bool = False, required: bool = False
) -> list[Root]:
    """A directory that is not there, as on an unplugged disk, is passed over unless `required`."""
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
    """With no roots it refuses everything, until a client's roots are set."""

    def __init__(self, roots: Sequence[Root], policy: Policy | None = None) -> None:
        self._policy = policy or Policy()
        self.set_roots(roots)

    def set_roots(self, roots: Sequence[Root]) -> None:
        jail = Jail(roots)
        paths = [root.path for root in jail.roots]
        jail.rules = tuple(self._policy.rules(paths))
        self._inherited = {path: Ignores.above(path) for path in paths}
        self._jail = jail
        self.is_local = _on_local_disks(paths)
        """Whether looking at a file is sure to be quick, as over a network it is not."""

    @property
    def roots(self) -> Sequence[Root]:
        return self._jail.roots

    @property
    def jail(self) -> Jail:
        if not self.roots:
            raise DeniedError(
                "no directory is allowed: none was given as an argument or as a client's root.",
                "The user must add one to the server's arguments.",
            )
        return self._jail

    def is_folder(self, path: str) -> bool:
        with self.jail.locate(path, Access.SEE) as location:
            return location.is_folder

    @contextmanager
    def walk(
        self, path: str, exclude: Sequence[str] = (), *, skip_ignored: bool = False
    ) -> Iterator[Walker]:
        with self.jail.locate(path, Access.SEE) as top:
            if top.status and not top.is_folder:
                raise InvalidInputError(f"{top.path!r} is not a directory.", "Read it as a file.")
            ignores = self._inherited.get(top.trail[0].path, Ignores()) if skip_ignored else None
            with Walker(top, ignores, globs_below(top.path, exclude)) as walker:
                yield walker


def _on_local_disks(roots: Sequence[str]) -> bool:
    """Only Linux says, and so elsewhere the answer is no."""
    try:
        with open("/proc/self/mounts", "rb") as table:
            mounts = [os.fsdecode(row).split(" ") for row in table]
    except OSError:
        return False
    others = [
        place.replace(r"\040", " ") for _, place, kind, *_ in mounts if kind not in _LOCAL_DISKS
    ]
    return not any(lies_in(a, b) or lies_in(b, a) for a in roots for b in others)


def globs_below(top: str, globs: Sequence[str]) -> Globs | None:
    """Globs for the paths below `top`. One may also start with that folder's whole path."""
    start = top.replace(os.sep, "/").rstrip("/")
    relative = [each[len(start) :] if each.startswith(start + "/") else each for each in globs]
    return Globs.typed(relative) if any(relative) else None
