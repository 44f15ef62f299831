"""A throwaway PostgreSQL server on loopback. Run as a module, this runs pytest on one."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Never DATABASE_URL, which may name a database that someone cares about.
VARIABLE = "CRAWLADMIN_TEST_POSTGRESQL"
SERVER_URL = os.environ.get(VARIABLE, "")
MIGRATED = "migrated"

needs_postgresql = pytest.mark.skipif(not SERVER_URL, reason="run by `make test-postgresql`")
needs_sqlite = pytest.mark.skipif(bool(SERVER_URL), reason="run by `make test`")


def connect(url):
    import psycopg  # `make test` runs without it

    return psycopg.connect(url, autocommit=True)


def create_database(server_url=SERVER_URL, template="template0", name=None):
    """Gives its URL."""
    name = name or f"product_{secrets.token_hex(6)}"
    with connect(f"{server_url}/postgres") as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{server_url}/{name}"


def drop_database(url):
    server_url, _, name = url.rpartition("/")
    with connect(f"{server_url}/postgres") as server:
        server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


class Server:
    def __init__(self, folder):
        self._folder = folder
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        password = secrets.token_hex(16)
        # Like the product's role in the deployment guide, this one is no superuser.
        self.url = f"postgresql://crawladmin:{password}@127.0.0.1:{port}"
        self._owner_url = f"postgresql://owner:{password}@127.0.0.1:{port}/postgres"
        self._password = password
        self._options = (
            f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories= "
            "-c fsync=off -c max_connections=300"
        )

    def create(self):
        (self._folder / "password").write_text(self._password)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        # Real servers sort by language, not by bytes.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        self._run("initdb", "--username=owner", "--auth=md5", "--pwfile=password", "--no-sync", *locale)
        self.start()
        with connect(self._owner_url) as server:
            server.execute(f"CREATE ROLE crawladmin LOGIN CREATEDB PASSWORD '{self._password}'")
            server.execute("GRANT pg_signal_backend TO crawladmin")  # to drop a database under autovacuum

    def start(self):
        self._run("pg_ctl", "start", "--log=log", "--options", self._options)

    def stop(self, mode="immediate"):
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", f"--mode={mode}")

    def log(self):
        return (self._folder / "log").read_text()

    def _run(self, program, *arguments):
        done = subprocess.run(
            [find_program(program), "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_server():
    with tempfile.TemporaryDirectory(prefix="crawladmin-postgresql-") as folder:
        server = Server(Path(folder))
        try:
            server.create()
            yield server
        finally:
            server.stop()


def find_program(program):
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=None)
    if found is None:
        raise SystemExit(f"Cannot find {program}. Install PostgreSQL 15 or later, and put it on the PATH.")
    return found


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with running_server() as server, tempfile.TemporaryDirectory() as data:
        template = {"DATABASE_URL": create_database(server.url, name=MIGRATED), "CRAWLADMIN_DATA_DIR": data}
        migrate = [sys.executable, ROOT / "manage.py", "migrate", "--verbosity=0", "--skip-checks"]
        subprocess.run(migrate, env=os.environ | template, check=True)
        tests = [sys.executable, "-m", "pytest", *sys.argv[1:]]
        # Ctrl-C reaches pytest too, which needs the server while it stops the product's processes.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.run(tests, env=os.environ | {VARIABLE: server.url}).returncode


if __name__ == "__main__":
    sys.exit(main())
