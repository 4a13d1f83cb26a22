"""Checks that moving, copying or removing a file or a whole folder gets around no rule."""

import os
import stat
from contextlib import suppress

from handrail_core import ConflictError, DeniedError, InvalidInputError, Jail
from handrail_core.sandbox.folder import HERE, is_link
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.protected import paths_below
from handrail_core.sandbox.rules import CHECKED_BYTES, Access, Rule, folded, lies_in
from handrail_filesystem.write import subtrees
from handrail_filesystem.write.subtrees import Entry, Totals, entry_of


def check_removal(location: Location, *, recursive: bool = True) -> Totals:
    """Raise unless all that is at a location may be removed. Return how much it holds."""
    _check_not_a_root(location)

    def check_entry(_entry: Entry, subpath: str, _status: os.stat_result) -> None:
        if subpath and not recursive:
            raise ConflictError(f"{location.path!r} is not empty.", "Set recursive=true.")
        _check_writable(location.jail, location.path, subpath)

    return subtrees.survey(entry_of(location), check_entry)


def check_restoring(kept: Entry, location: Location) -> None:
    """Raise unless all of an entry of the vault may be put back at a location."""
    subtrees.survey(
        kept, lambda _, subpath, __: _check_writable(location.jail, location.path, subpath)
    )


def check_transfer(
    old: Location, new: Location, *, is_move: bool, guard_secrets: bool = True
) -> Totals:
    """Raise unless all of `old` may be moved or copied to `new`. Return how much it holds.

    A secret may go wherever it is still a secret. A hidden file may not go anywhere.
    """
    jail = old.jail
    if is_move:
        _check_not_a_root(old)
    old.existing()
    if lies_in(new.path, old.path):
        raise InvalidInputError("the destination is the source, or inside the source.")

    def check_entry(entry: Entry, subpath: str, status: os.stat_result) -> None:
        before, after = old.path + subpath, new.path + subpath
        jail.check(before, Access.SEE)
        if is_move:
            _check_writable(jail, old.path, subpath)
        _check_writable(jail, new.path, subpath)
        if is_link(status) and not subpath:
            for path in paths_below(after):
                jail.check(path, Access.WRITE)
        if guard_secrets and stat.S_ISREG(status.st_mode):
            _check_stays_secret(jail, entry, before, after)

    return subtrees.survey(entry_of(old), check_entry)


def _check_writable(jail: Jail, top: str, subpath: str) -> None:
    """Raise if an entry of the folder `top` may not be written.

    A folder may take along a whole project's `.git` or `.vscode`, since those stay that project's.
    """
    for rule in jail.rules:
        if Access.WRITE in rule.forbids and rule.matches(folded(top + subpath)):
            goes_with_its_project = rule.user_may_waive and rule.matches(folded(subpath))
            if not goes_with_its_project:
                raise jail.refusal(rule, top + subpath)


def _check_stays_secret(jail: Jail, entry: Entry, before: str, after: str) -> None:
    """Raise if a file cannot be read at the path `before`, but could be at the path `after`."""
    if os.path.basename(before) == os.path.basename(after) and not _is_judged_by_name(jail, before):
        return
    head = b""
    with suppress(PermissionError), entry.folder.open_file(entry.name) as file:
        head = file.read(CHECKED_BYTES)

    def rule_against_reading(path: str) -> Rule | None:
        return jail.rule_against(path, Access.READ) or jail.rule_against_content(path, head)

    if (rule := rule_against_reading(before)) and not rule_against_reading(after):
        raise DeniedError(
            f"{jail.display(before)!r} {rule.reason}, and could be read at its new path.", rule.hint
        )


def _is_judged_by_name(jail: Jail, path: str) -> bool:
    """Return whether a file at this path would be a secret for some content that is no key."""
    worst_case = b"x" * CHECKED_BYTES  # too long to be cleared by its content
    return bool(jail.rule_against(path, Access.READ) or jail.rule_against_content(path, worst_case))


def _check_not_a_root(location: Location) -> None:
    """Raise if a path does not exist, or if removing it would remove an allowed directory."""
    location.existing()
    path = folded(location.path)
    if any(lies_in(folded(root.path), path) for root in location.jail.roots):
        raise DeniedError(f"{location.path!r} is, or holds, one of the allowed directories.")


def allow_respelling(old: Location, new: Location, destination: str) -> None:
    """Make `new` a free name if the move only changes the name's case or Unicode form.

    Looking up such a destination finds the source itself, so it would seem to be taken.
    """
    name = os.path.basename(plain_path(destination).rstrip("/"))
    if not (old.status and new.status and os.path.samestat(old.status, new.status)):
        return
    if new.folder.path != old.folder.path or name in ("", ".", ".."):
        return
    with old.folder.enter(HERE, listing=True) as folder, folder.scan() as entries:
        is_free = all(entry.name != name for entry in entries)
    if is_free:
        new.name = name
        new.path = new.folder.path_of(name)
        new.status = None


def check_vacant(location: Location) -> None:
    """Raise if something was at a location when it was located."""
    if location.status:
        hint = "Move it away first."
        if location.is_folder:
            hint = "Give the whole new path, with its name."
        raise ConflictError(f"{location.path!r} already exists.", hint)


def check_names_a_file(path: str) -> None:
    """Raise if a path, as it was typed, ends in a slash."""
    if path.endswith(("/", os.sep)):
        raise InvalidInputError(f"{path!r} names a directory.", "Add the file's name.")
