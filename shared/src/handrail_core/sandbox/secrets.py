"""What counts as a secret file. Every path here is `folded`.

A name such as `id_rsa` settles it. A name such as `Talk.key` or `.npmrc` does not, so the file's
content decides. A private key or an export of passwords is a secret under any name. A backup copy
counts as its original does.
"""

import functools
import re

from handrail_core.host_files import host_files
from handrail_core.sandbox.rules import CHECKED_BYTES, folded

# What editors, people, file managers and `handrail install` add to the name of a copy.
_BACKUP_ENDING = re.compile(
    r"""( ~ | \# | \ ?\(\d+\) | (\ -)?\ copy(\ \d+)?
        | [._-] (bak|backup|bkp|old|orig|save|saved|copy|tmp|sw[op]|\d[\dtz_-]*)
        | \.\d{8}[\w-]* )\Z""",
    re.VERBOSE,
)
_COPY_BEFORE_EXTENSION = re.compile(
    r"( ?\(\d+\)|( -)? copy( \d+)?|[._-](bak|backup|old))(?=\.\w+\Z)"
)
_EXAMPLE = re.compile(r"(\A|[._-])(example|sample|template|tmpl|tpl|dist|defaults?|schema)(\.|\Z)")

_ENV_FILE = re.compile(r"\.env([._-].*)? | .+\.env | \.flaskenv | \.dev\.vars", re.VERBOSE)
_SECRET_NAME = re.compile(
    r"""
      id_(rsa|dsa|ecdsa|ed25519) (?!.*\.pub$) ([._-].*)? | ssh_host_\w+_key
    | .+\.(p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|keychain|keychain-db|tfstate)
    | [._]netrc | \.(pgpass|git-credentials|htpasswd|s3cfg|vault-token) | pgpass\.conf
    | \.(dockercfg|boto|mylogin\.cnf|pg_service\.conf) | kubeconfig | secring\.gpg
    | \.credentials\.json | credentials\.tfrc\.json | client_secret.*\.json | \.claude\.json
    # What was typed at a prompt
    | \.\w+_history | \.z?history | fish_history | consolehost_history\.txt
    # Browsers' passwords and cookies
    | login\ data(\ for\ account)? | logins(-backup)?\.json | key[34]\.db
    | cookies\.(sqlite|binarycookies)
    """,
    re.VERBOSE | re.DOTALL,
)
_SECRET_PLACE = re.compile(
    r"""/(
      \.ssh/(?!(config|known_hosts|authorized_keys2?|rc|[^/]*\.pub)$) | \.gnupg/ | \.password-store/
    | \.aws/(credentials$|(sso|cli)/cache/) | \.azure/ | (\.config|roaming)/gcloud/
    | (\.config/gh|github\ cli)/hosts\.yml$ | \.docker/config\.json$ | \.kube/config$
    | (\.codex|opencode)/(mcp-)?auth\.json$ | \.gemini/(mcp-)?oauth[\w-]*\.json$
    | \.cline/data/(secrets|settings/providers)\.json$ | \.config/github-copilot/
    | globalstorage/state\.vscdb | \.(bash|zsh)_sessions/
    | \.local/share/keyrings/ | library/keychains/ | microsoft/(credentials|protect|vault)/
    | (default|profile\ \d+)/(network/)?cookies$
    | \.handrail-\w{16}\.tmp  # our temporary copy, which may be of a secret
    )""",
    re.VERBOSE,
)
# These are secrets, unless their content shows that they are something else.
_USUALLY_SECRET = re.compile(
    r"""\.?credentials (\.(json|toml|xml|ya?ml|ini|csv))? | \.?secrets\.(json|toml|ya?ml)
    | .+\.key""",
    re.VERBOSE | re.DOTALL,
)
# These are settings, and are secrets only if they hold a secret's value.
_SETTINGS = re.compile(
    r"""/(
      \.(npmrc|yarnrc(\.yml)?|pypirc|terraformrc|my\.cnf|envrc|gitconfig) | \.git/config
    | \.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile) | config\.fish | [^/]*profile\.ps1
    | [^/]+\.tfvars(\.json)? | service[_-]account[^/]*\.json | \.m2/settings\.xml
    | \.claude/settings(\.local)?\.json | (code|cursor)/user/settings\.json
    | mcp\.json | claude_desktop_config\.json | cline_mcp_settings\.json
    )\Z""",
    re.VERBOSE,
)
_SOURCE_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|[ch](pp)?|cc)\Z")

_KEY_HEADER = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----"
_KEY_FILE = re.compile(rb"\A\W{0,100}?(" + _KEY_HEADER + rb"|PuTTY-User-Key-File-)")
# Documents show the header with dots or a few letters after it. A real key has a line of base64.
_KEY_WITH_BODY = re.compile(_KEY_HEADER + rb"[\s\S]{0,200}?[A-Za-z0-9+/]{40}")
_KEY_ON_ITS_LINE = re.compile(rb"(?m)^" + _KEY_HEADER + rb"\r?\n\w")
_PASSWORD_EXPORT = re.compile(
    rb"(?i)(?=[^\n]{0,300}\b(login_)?ur[il]\b)"  # the header of a table with sites and passwords
    rb"[\w ,\"\xef\xbb\xbf]{0,300},\"?(login_)?password\"?[,\r\n]"
)
_KEYNOTE_OR_PUBLIC_KEY = re.compile(rb"PK\x03\x04|\s*-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE)")
_TEMPLATE = re.compile(rb"\{\{-? *[\w.$]+[ .}]")
_SECRET_VALUE = re.compile(
    rb"""
    # A value after a secret's name or option, unless it is a variable, a template or a flag
      (?i: token | secret | passw(or)?d | passphrase | credentials? | authorization | cookie
         | (api|access|private|secret|auth)-?key | [_-](key|pat|pass|pwd|auth) )
      ( ["']?\ {0,40}[:=>]\ {0,40} | ["'],\s{0,40} (?=["']) ) ["']?
      (?! (?i: true | false | null | (bearer|basic)\ [$<{] | your | env: ) ) [^\s"'$<{\[%(~-]{3}
    | ://[^\s/:@]{0,256}: [^\s/$<{]{1,512} @  # the password in a URL
    | \b (gh[pousr]_|github_pat_|glpat-|npm_|pypi-|sk-|xox[abprs]-|AKIA|AIza)
      (?=[\w-]{0,40}\d) [\w-]{16}
    # A long value of letters and digits, whatever its name
    | [:=,]\s{0,40}["']? (?=[A-Za-z]{0,99}\d) (?=\d{0,99}[A-Za-z]) [A-Za-z\d]{24}
    """,
    re.VERBOSE,
)


def has_secret_path(path: str) -> bool:
    """Return whether a path alone shows that its file is a secret."""
    for spelling in _with_originals(path):
        name = spelling.rpartition("/")[2]
        if _SECRET_NAME.fullmatch(name) or _SECRET_PLACE.search(spelling):
            return True
        if _ENV_FILE.fullmatch(name) and not _EXAMPLE.search(name):
            return True
    return False


def has_secret_content(path: str, head: bytes) -> bool:
    """Return whether a file is a secret, given its path and its first `CHECKED_BYTES`."""
    is_cut = len(head) >= CHECKED_BYTES  # the rest, which is not seen, may hold anything
    text = head.replace(b"\0", b"")  # so that UTF-16 matches too
    if _holds_private_key(path, text) or _PASSWORD_EXPORT.match(text.lstrip(b"\xff\xfe")):
        return True
    for spelling in _with_originals(path):
        if _USUALLY_SECRET.fullmatch(spelling.rpartition("/")[2]):
            if _KEYNOTE_OR_PUBLIC_KEY.match(head):
                return False
            return not _TEMPLATE.search(text) or is_cut or bool(_SECRET_VALUE.search(text))
        if _SETTINGS.search(spelling) or spelling.endswith(_host_file_endings()):
            return is_cut or bool(_SECRET_VALUE.search(text))
    return False


def _holds_private_key(path: str, text: bytes) -> bool:
    """Return whether a file holds a private key. One inside source code is taken for test data."""
    if b"PRIVATE KEY" not in text and b"PuTTY" not in text:
        return False
    if _KEY_FILE.match(text):
        return True
    if _SOURCE_CODE.search(path):
        return False
    return bool(_KEY_WITH_BODY.search(text) or _KEY_ON_ITS_LINE.search(text))


def _with_originals(path: str) -> list[str]:
    """Return a path, and each path that it may be a backup copy of."""
    folder, _, name = path.rpartition("/")
    names = [name]
    if name.endswith((".swp", ".swo", "#")):  # Vim and Emacs also put a mark in front
        names.append(name[1:])
    for each in names:  # the list grows, so `a.bak.1` gives `a.bak` and then `a`
        shorter = _BACKUP_ENDING.sub("", each)
        if shorter == each:
            shorter = _COPY_BEFORE_EXTENSION.sub("", each)
        if shorter and shorter != each:
            names.append(shorter)
    return [f"{folder}/{each}" for each in names]


@functools.cache
def _host_file_endings() -> tuple[str, ...]:
    """Return how the path of each host's list of servers ends."""
    hosts = host_files().values()
    in_projects = [f"/{name}" for host in hosts for name in host.project]
    return (*in_projects, *(folded(str(path)) for host in hosts for path in host.user))
