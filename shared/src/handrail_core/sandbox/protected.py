"""The one list of protected files, for every server that reads or writes the user's disk.

- What git, a host, a shell or the desktop runs unasked cannot be written.
- Secrets cannot be read. `secrets` says what counts as one.
- Handrail's own state is closed altogether.

Each place is listed by the end of its path, in lower case. So it is protected on Linux, macOS and
Windows alike, in any project and in any user's home. A folder is protected with all that is in it.
"""

import os
import re
from collections.abc import Iterable, Sequence

import platformdirs

from handrail_core.host_files import host_files
from handrail_core.sandbox.rules import Access, Rule, folded, keep_out, lies_in
from handrail_core.sandbox.secrets import has_secret_content, has_secret_path

_RUN_BY_GIT = """
    .gitconfig  .config/git/config  .githooks  .husky  .pre-commit-config.yaml
    lefthook.yml  .lefthook.yml  lefthook-local.yml
"""
# The hosts' lists of servers are added from `host_files`.
_RUN_BY_HOSTS = """
    .claude.json  .claude/settings.json  .claude/settings.local.json  .claude/hooks
    .claude/plugins  claude_desktop_config.json  claude/claude?extensions
    .codex/hooks.json  .codex/rules  .gemini/extensions  .gemini/policies  .gemini/.env
    .gemini/trustedfolders.json  .cursor/hooks.json  .cursor/hooks  .cursor/cli.json
    .cursor/extensions  .vscode/tasks.json  .vscode/settings.json  .vscode/extensions
    code/user/settings.json  code/user/tasks.json  code/user/mcp.json  code/user/profiles
    cursor/user/settings.json  cline_mcp_settings.json  .clinerules/hooks
    .opencode/plugin  .opencode/plugins  .opencode/tool  .opencode/tools
    .config/opencode/plugin  .config/opencode/plugins  .config/opencode/tool
    .config/opencode/tools
"""
_RUN_BY_SHELLS = """
    .profile  .bashrc  .bashrc.d  .bash_profile  .bash_login  .bash_logout  .bash_aliases
    .zshrc  .zshenv  .zprofile  .zlogin  .zlogout  .cshrc  .tcshrc  .kshrc  .envrc
    .config/fish/config.fish  .config/fish/conf.d  .config/fish/functions  .config/direnv
    .ssh/authorized_keys  .ssh/authorized_keys2  .ssh/config  .ssh/rc  .ssh/environment
    powershell/profile.ps1  windowspowershell/profile.ps1
    microsoft.powershell_profile.ps1  microsoft.vscode_profile.ps1
"""
_RUN_BY_DESKTOPS = """
    .config/autostart  .config/systemd/user  .local/share/systemd/user  .config/environment.d
    .xinitrc  .xprofile  .xsession  .xsessionrc  .pam_environment
    library/launchagents  library/launchdaemons  start?menu/programs/startup
"""
# All of `.git` is git's own: its hooks and configuration name programs, and the rest is the
# project's history. People do edit its list of ignored files, and remove a stale lock.
_INSIDE_GIT = re.compile(r"/\.git(?!/(info/exclude|[^/]*\.lock)\Z)(/|\Z)")


def _listed(*lists: str) -> list[str]:
    """Return the places in some of the lists above, in which `?` stands for a space."""
    return [place.replace("?", " ") for places in lists for place in places.split()]


def _at_or_below(places: Iterable[str]) -> re.Pattern[str]:
    """Compile a search for a path that ends in one of these places, or lies inside one."""
    return re.compile(rf"/({'|'.join(map(re.escape, places))})(/|\Z)")


_GIT_PLACES = _at_or_below(_listed(_RUN_BY_GIT))
_AUTORUN_PLACES = _listed(_RUN_BY_HOSTS, _RUN_BY_SHELLS, _RUN_BY_DESKTOPS)

SECRETS = Rule(
    Access.READ,
    has_secret_path,
    "looks like a secret",
    "The user can lift this with --allow-secrets.",
    matches_content=has_secret_content,
)
GIT_CONFIG = Rule(
    Access.WRITE,
    lambda path: _INSIDE_GIT.search(path) or _GIT_PLACES.search(path),
    "is git's own, or decides what programs git runs, so it cannot be changed",
    "The user can lift this with --allow-git-config.",
    user_may_waive=True,
)


def autorun_rule(roots: Sequence[str] = ()) -> Rule:
    """Build the rule for what a host, a shell or the desktop runs unasked.

    Such a file is often a link into a folder of dotfiles. So the targets of those in the user's
    home and in the `roots` are protected too, and so are the targets of git's.
    """
    hosts = host_files().values()
    places = [*_AUTORUN_PLACES, *(name for host in hosts for name in host.project)]
    by_name = _at_or_below(places)
    paths = [str(path) for host in hosts for path in host.user]
    for folder in (os.path.expanduser("~"), *roots):
        candidates = (os.path.join(folder, place) for place in (*places, *_listed(_RUN_BY_GIT)))
        paths += [path for path in candidates if os.path.exists(path)]
    targets = {folded(os.path.realpath(path)) for path in paths}
    elsewhere = [
        target for target in targets if not (by_name.search(target) or _GIT_PLACES.search(target))
    ]
    return Rule(
        Access.WRITE,
        lambda path: by_name.search(path) or any(lies_in(path, one) for one in elsewhere),
        "decides what a host, a shell or the desktop runs, so it cannot be changed",
        "The user can make the change, or lift this with --allow-autorun.",
        user_may_waive=True,
    )


def paths_below(folder: str) -> list[str]:
    """Return the protected places that the name of a folder, such as `.vscode`, is a part of.

    A link with that name would put whatever it leads to in those places.
    """
    found = []
    for place in (*_AUTORUN_PLACES, *_listed(_RUN_BY_GIT)):
        parts = place.split("/")
        found += [
            "/".join([folder, *parts[length:]])
            for length in range(1, len(parts))
            if folded(folder).endswith("/" + "/".join(parts[:length]))
        ]
    return found


def own_state_rules(more: Iterable[str] = ()) -> dict[str, Rule]:
    """Return a rule that closes each of Handrail's folders, and `more`, by its folded path.

    They hold the undo journal, the search index, the launcher's cache and the installed servers.
    """
    folders = [
        platformdirs.user_state_dir("handrail", appauthor=False),
        platformdirs.user_data_dir("handrail", appauthor=False),
        platformdirs.user_cache_dir("handrail", appauthor=False),
    ]
    # Another server may have been started without the variables that move those folders.
    usual = (".local/state", ".local/share", ".cache")
    folders += [os.path.expanduser(f"~/{folder}/handrail") for folder in usual]
    return {
        folded(os.path.realpath(path)): keep_out(path, "is the server's own")
        for path in (*folders, *more)
    }


def default_rules() -> list[Rule]:
    """Return all the rules of this module."""
    return [*own_state_rules().values(), SECRETS, GIT_CONFIG, autorun_rule()]
