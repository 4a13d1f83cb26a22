"""Throwaway PostgreSQL clusters on loopback, for the tests and the benchmarks.

They use the newest version installed, or each folder of binaries in `HANDRAIL_POSTGRES_BIN`.
PostgreSQL refuses to run as root, so root runs them as `nobody`.
"""

import functools
import gzip
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tests.support.processes import free_port, wait_until

PASSWORD = "c0rrect-h0rse"

_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)
_SETTINGS = """
listen_addresses = '127.0.0.1'
fsync = off
autovacuum = off
shared_buffers = 32MB
timezone = 'UTC'
max_prepared_transactions = 2
shared_preload_libraries = 'pg_stat_statements'
"""


@functools.cache
def major_version(binaries):
    printed = subprocess.check_output([binaries / "postgres", "--version"], text=True)
    return int(re.search(r"\d+", printed)[0])


def installations():
    """The folders of binaries to test on."""
    if listed := os.environ.get("HANDRAIL_POSTGRES_BIN"):
        return [Path(folder) for folder in listed.split(os.pathsep) if folder]
    folders = [folder for pattern in _USUAL_FOLDERS for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("initdb"):
        folders.append(Path(on_path).resolve().parent)
    if not (usable := [folder for folder in folders if (folder / "postgres").exists()]):
        raise RuntimeError("PostgreSQL is missing: install it, or set HANDRAIL_POSTGRES_BIN.")
    return [max(usable, key=major_version)]


class Cluster:
    """One server with a superuser `postgres`, who needs a password over TCP."""

    def __init__(self, binaries, folder):
        self.binaries = binaries
        self.folder = folder
        self.data = folder / "data"
        self.port = free_port()
        self.version = major_version(binaries)
        self._server = None
        self._user = {}
        if os.geteuid() == 0:
            import pwd  # noqa: PLC0415  (not on every system)

            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._own(folder)

    def _own(self, path):
        if self._user:
            os.chown(path, self._user["user"], self._user["group"])

    def write(self, name, text):
        """A file that only the server's user can read."""
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o600)
        self._own(path)
        return path

    def spawn(self, *command):
        """Start a program as the server's user."""
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, env=_clean_env(), **self._user
            )

    def run(self, program, *arguments):
        assert self.spawn(self.binaries / program, *arguments).wait() == 0, self.log()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def configure(self, settings):
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(f"{settings}\n")

    def start(self):
        options = ("-D", self.data, "-p", str(self.port), "-k", self.folder)
        self._server = self.spawn(self.binaries / "postgres", *options)
        ready = [self.binaries / "pg_isready", "-q", "-h", self.folder, "-p", str(self.port)]

        def is_ready():
            assert self._server.poll() is None, self.log()
            return subprocess.call(ready) == 0

        wait_until(is_ready, "PostgreSQL starts")

    def stop(self, how=signal.SIGINT):
        if self._server:
            self._server.send_signal(how)
            self._server.wait()

    def url(self, database="postgres", user="postgres", password=PASSWORD):
        return f"postgresql://{user}:{quote(password, safe='')}@127.0.0.1:{self.port}/{database}"

    def psql_command(self, database):
        address = ("-h", self.folder, "-p", str(self.port), "-U", "postgres", "-d", database)
        return [self.binaries / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *address]

    def psql(self, sql, database="postgres"):
        """What psql prints for a script, run as the superuser."""
        done = subprocess.run(
            self.psql_command(database),
            input=sql.encode(),
            capture_output=True,
            env=_clean_env(),
            check=False,
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().removesuffix("\n")

    @contextmanager
    def other_session(self, sql, database="postgres", name="bystander"):
        """A session that runs `sql`, and stays connected for the length of the block."""
        env = _clean_env() | {"PGAPPNAME": name}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        mine = f"FROM pg_stat_activity WHERE application_name = '{name}'"
        with subprocess.Popen(
            self.psql_command(database), stdin=subprocess.PIPE, env=env, **quiet
        ) as psql:
            try:
                psql.stdin.write(f"{sql};\n".encode())
                psql.stdin.flush()
                waits = f"SELECT count(*) {mine} AND query <> '' AND wait_event IS NOT NULL"
                wait_until(lambda: self.psql(waits) == "1", "the other session is at rest")
                yield
            finally:
                self.psql(f"SELECT pg_terminate_backend(pid, 5000) {mine}")

    def create(self, database, script=""):
        """Make a database, and return its URL."""
        self.psql(f"CREATE DATABASE {database}")
        self.psql(script, database)
        return self.url(database)

    def load_pagila(self, outside_data):
        folder = outside_data / "pagila"
        rows = gzip.decompress((folder / "pagila-data.sql.gz").read_bytes()).decode()
        schema = (folder / "pagila-schema.sql").read_text(encoding="utf-8")
        return self.create("pagila", f"{schema}\n{rows}\nANALYZE;")


def _clean_env():
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    return kept | {"PGCLIENTENCODING": "UTF8", "LC_ALL": "C"}


@contextmanager
def running_cluster(binaries=None, *, standby_of=None):
    # Not under pytest's folder, which `nobody` cannot enter and whose path is long for a socket.
    with tempfile.TemporaryDirectory(prefix="handrail-pg-", dir="/tmp") as folder:
        cluster = Cluster(binaries or installations()[0], Path(folder))
        if standby_of:
            source = ("-h", standby_of.folder, "-p", str(standby_of.port), "-U", "postgres")
            cluster.run("pg_basebackup", *source, "-D", cluster.data, "-R", "-N", "-c", "fast")
        else:
            cluster.run(
                "initdb",
                *("-D", cluster.data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"),
                *("--auth-local=trust", "--auth-host=scram-sha-256"),
                f"--pwfile={cluster.write('password', PASSWORD)}",
            )
            cluster.configure(_SETTINGS)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop(signal.SIGQUIT)
