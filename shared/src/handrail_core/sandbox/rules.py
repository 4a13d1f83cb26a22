"""What is off limits even inside the roots."""

import enum
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from handrail_core.errors import DeniedError


class Access(enum.IntFlag):
    """What a caller wants to do with a path."""

    SEE = 1
    """Learn that it exists, and its size and times."""
    READ = 2
    WRITE = 4
    ALL = SEE | READ | WRITE


@dataclass(frozen=True)
class Rule:
    """Forbids some access to the paths that it `matches`. It is given each path `folded`."""

    forbids: Access
    matches: Callable[[str], object]
    reason: str
    hint: str = ""
    content: re.Pattern[bytes] | None = None
    """Under any name, a file whose first bytes match this cannot be read."""
    may_match: Callable[[list[str]], object] | None = None
    """A quick check of many paths at once. It is false only if none of them matches."""

    def refusal(self, path: str) -> DeniedError:
        """Build the error for a path that this rule forbids."""
        return DeniedError(f"{path!r} {self.reason}.", self.hint)


# HFS+ ignores these characters when it compares names.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def folded(path: str) -> str:
    """Return one form for all the spellings that some file system treats as the same path."""
    path = path.replace(os.sep, "/")
    if path.isascii():
        return path.lower()
    return unicodedata.normalize("NFC", _IGNORABLE.sub("", path).casefold())


def lies_in(path: str, folder: str, separator: str = os.sep) -> bool:
    """Return whether `path` is `folder` or is inside it. `/data2` is not inside `/data`."""
    return path == folder or path.startswith(folder.rstrip(separator) + separator)


def keep_out(path: str, reason: str) -> Rule:
    """Build a rule that hides a file or a folder completely."""
    own = folded(os.path.realpath(path))
    return Rule(
        Access.ALL,
        lambda other: lies_in(other, own, "/"),
        reason,
        may_match=lambda others: own in "\0".join(others),
    )


_SECRET_NAME = re.compile(
    r"""
    (?! (.*[._-])? (example|sample|template|tmpl|tpl|dist|defaults?|schema) (\.|$) )
      ( \.env ([._-].*|~)? | .+\.env | \.envrc | \.flaskenv | \.dev\.vars )
    | id_(rsa|dsa|ecdsa|ed25519) (?!.*\.pub$) ([._-].*)? | ssh_host_\w+_key
    | (?! (ca|ca-?certs?|cert|certificate|chain|fullchain|(.*[._-])?pub(lic)?(_?key)?) \.pem$ )
      .+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab)
    | [._]netrc | \.(pgpass|npmrc|pypirc|git-credentials|htpasswd|my\.cnf|s3cfg|vault-token)
    | \.(dockercfg|boto|terraformrc|mylogin\.cnf|pg_service\.conf) | kubeconfig | secring\.gpg
    | \.?credentials (\.(json|toml|xml|ya?ml|tfrc\.json))? | \.?secrets\.(json|toml|ya?ml)
    | (client_secret|service[_-]account).*\.json | .*\.tfstate(\.backup)?
    """,
    re.VERBOSE | re.DOTALL,
)
_SECRET_PLACE = re.compile(
    r"""/\.(
      ssh/(?!(config|known_hosts|authorized_keys|[^/]*\.pub)$) | gnupg/ | password-store/
    | aws/(sso|cli)/cache/ | azure/ | config/gcloud/ | config/gh/hosts\.yml$
    | docker/config\.json$ | kube/config$
    | handrail-\w{16}\.tmp  # our temporary copy, which may be of a secret
    )""",
    re.VERBOSE,
)
_PRIVATE_KEY = re.compile(
    rb"""
    (\xef\xbb\xbf)? \s{0,100}
    ( (Bag\ Attributes | -----BEGIN\ ) .{0,3800}? )?  # a certificate or parameters may come first
    ( -----BEGIN\ [A-Z0-9\ ]*PRIVATE\ KEY | PuTTY-User-Key-File- )
    | \{ .{0,1000}? "private_key": \s* "-----BEGIN
    """,
    re.VERBOSE | re.DOTALL,
)


def _is_secret(path: str) -> object:
    """Return a true value if a path has the name of a secret, or is in a place that holds them."""
    return _SECRET_NAME.fullmatch(path.rpartition("/")[2]) or _SECRET_PLACE.search(path)


SECRETS = Rule(
    Access.READ,
    _is_secret,
    "looks like a secret",
    "The user can lift this with --allow-secrets.",
    _PRIVATE_KEY,
)

# Git runs what its hooks and its configuration name. A `.git` file or a `commondir` would point
# it at others.
_RUN_BY_GIT = r"/\.git(/((modules|worktrees)/.+/)?(hooks(/.*)?|config(\.worktree)?|commondir))?\Z"
GIT_CONFIG = Rule(
    Access.WRITE,
    re.compile(_RUN_BY_GIT, re.DOTALL).search,
    "decides what programs git runs, so it cannot be changed",
    "The user can lift this with --allow-git-config.",
)
