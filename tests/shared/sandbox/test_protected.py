"""The list of protected files, with both of its errors: letting harm through, and blocking work."""

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail_core import DeniedError, Jail, Root
from handrail_core.host_files import host_files
from handrail_core.sandbox.protected import GIT_CONFIG, SECRETS, autorun_rule
from handrail_core.sandbox.rules import Access, folded
from tests.support.systems import HAS_LINKS, link_if_possible

BODY = b"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n"
CERTIFICATE = b"-----BEGIN CERTIFICATE-----\n" + BODY * 40 + b"-----END CERTIFICATE-----\n"
KEY = b"-----BEGIN " + b"PRIVATE KEY-----\n" + BODY
SERVERS = b'{"mcpServers": {"a": {"command": "uvx", "args": [%s], "env": {%s}}}}'

SECRET_PATHS = """.env .ENV .env.production prod.env .e\u200cnv id_rsa id_ed25519_work tls.key
    .flaskenv .dockercfg .boto .mylogin.cnf .pg_service.conf kubeconfig secring.gpg .netrc
    .git-credentials .aws/credentials credentials.json .ssh/work .docker/config.json
    client_secret_1.json .codex/auth.json .claude.json .claude/.credentials.json .bash_history
    .gemini/oauth_creds.json .local/share/opencode/auth.json secrets.yaml terraform.tfstate.backup
    AppData/Roaming/postgresql/pgpass.conf Library/Keychains/login.keychain-db Default/Cookies"""


def is_secret(name, content=b"x"):
    path = folded(f"/r/{name}")
    return bool(SECRETS.matches(path) or SECRETS.matches_content(path, content))


@given(
    st.sampled_from(SECRET_PATHS.split()),
    st.lists(st.sampled_from([".bak", "~", ".1", " copy", ".20270104-101500-k3_x9a.bak", ".OLD"])),
)
def test_a_secret_and_its_backups_are_secrets(name, endings):
    assert is_secret(name + "".join(endings[:2]))


def test_ordinary_names_are_not_secrets():
    plain = """.env.example .env.local.sample example.env .env/lib/a.py env.py id_rsa.pub cacert.pem
        credentials.py secrets.py .ssh/config keys.md config.json src/credentials/a.py history.md"""
    assert [name for name in plain.split() if is_secret(name)] == []


@pytest.mark.parametrize(
    ("name", "secret", "harmless"),
    [
        ("Talk.key", b"0123456789abcdef", b"PK\3\4 slides"),
        ("chain.pem", CERTIFICATE * 2 + KEY, CERTIFICATE * 2),
        ("notes.txt", b"# for the deploy\n" + KEY, b"It starts with " + KEY[:27] + b" ..."),
        ("notes.txt", KEY.decode().encode("utf-16"), b"PRIVATE KEY"),
        (".npmrc", b"//a.test/:_authToken=abc123", b"//a.test/:_authToken=${TOKEN}\nfund=false"),
        ("secrets.yaml", b"db: hunter2", b"data:\n  password: {{ .Values.pw | b64enc }}"),
        ("terraform.tfvars", b'db_password = "hunter2"', b'region = "eu-west-1"'),
        (".envrc", b"export API_KEY=abc123", b"use flake"),
        (".git/config", b"url = https://me:pw1@a.test/r", b"url = git@a.test:r.git"),
        (".mcp.json", SERVERS % (b"", b'"GITHUB_TOKEN": "abc"'), SERVERS % (b'"a"', b"")),
        (".cursor/mcp.json", SERVERS % (b'"--token", "abc"', b""), b'{"TOKEN": "${env:T}"}'),
        ("opencode.json.20270104-1015-ab.bak", b'"postgres://u:pw@db/x"', b"{}"),
        ("export.csv", b"name,url,username,password,note\n", b"name,url,visits\n"),
        ("export.csv", b'\xef\xbb\xbf"url","username","password"\r\n', b"field,password,size\n"),
    ],
)
def test_an_ambiguous_name_is_judged_by_its_content(name, secret, harmless):
    assert (is_secret(name, secret), is_secret(name, harmless)) == (True, False)


def matched(rule, names):
    return {bool(rule.matches(folded(f"/r/{name.replace('?', ' ')}"))) for name in names.split()}


def test_what_git_would_run_or_lose():
    run = """.git .git/config .Git/Hooks/pre-commit .git/hooks .git/modules/a/b/hooks/x .git/objects
        .git/worktrees/w/commondir .git/config.worktree .gitconfig .husky/pre-commit"""
    plain = ".gitignore .github/config .git/info/exclude .git/index.lock hooks/x"
    assert (matched(GIT_CONFIG, run), matched(GIT_CONFIG, plain)) == ({True}, {False})


def test_what_a_host_a_shell_or_the_desktop_would_run():
    run = """.mcp.json .vscode/tasks.json .claude/settings.json .envrc .bashrc .ssh/authorized_keys
        .config/autostart/a.desktop Library/LaunchAgents/a.plist opencode.json .codex/config.toml
        AppData/Roaming/Microsoft/Windows/Start?Menu/Programs/Startup/a.bat
        Documents/PowerShell/Microsoft.PowerShell_profile.ps1"""
    plain = ".vscode/launch.json .claude/commands/a.md CLAUDE.md mcp.json settings.json a.bashrc"
    assert (matched(autorun_rule(), run), matched(autorun_rule(), plain)) == ({True}, {False})


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CONFIG", "STATE", "DATA", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name.lower()))
    return tmp_path


def test_every_hosts_file_is_protected_wherever_it_was_moved(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    (home / "dotfiles").mkdir()
    (home / "dotfiles/shell").touch()
    link_if_possible(home / ".zshrc", "dotfiles/shell")
    jail = Jail([Root(str(home))])
    paths = [str(path) for host in host_files().values() for path in (*host.user, *host.project)]
    for path in (*paths, "elsewhere/config.toml", "dotfiles/shell" if HAS_LINKS else ".zshrc"):
        with pytest.raises(DeniedError, match="--allow-autorun"):
            jail.locate(path, Access.WRITE)


def test_handrails_own_state_is_closed(home):
    kinds = platformdirs.user_state_path, platformdirs.user_data_path, platformdirs.user_cache_path
    folders = [kind("handrail", appauthor=False) for kind in kinds]
    jail = Jail([Root(home.anchor)])
    for folder in (*folders, home / ".local/state/handrail", home / ".cache/handrail"):
        with pytest.raises(DeniedError, match="server's own"):
            jail.locate(f"{folder}/a", Access.SEE)
