"""The product as a user runs it: real commands, with a data folder of their own."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import tomlkit

from tests.support import postgres
from tests.support.waiting import PATIENCE, wait_until

ROOT = Path(__file__).resolve().parents[2]


class Product:
    """With a database of its own, of the kind that the suite runs on, unless `database_url` names one."""

    def __init__(self, folder, web, database_url=None):
        self.folder = folder
        self.data = folder / "data"
        self.web = web
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.env = os.environ | {"CRAWLADMIN_DATA_DIR": str(self.data), "CRAWLADMIN_LEASE_SECONDS": "4"}
        self._own_database = None
        if database_url is None and postgres.SERVER_URL:
            database_url = self._own_database = postgres.create_database(template=postgres.MIGRATED)
        self.env["DATABASE_URL"] = database_url or ""
        # Every command starts several processes, and each would compile the whole product.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self._started = []

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def launch(self, *arguments):
        """Runs a command in the background. Its output goes to the file `process.log`."""
        log = self.folder / f"output-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def start(self, *arguments):
        """Runs `start`. The process gets `root` and, on a first start, `setup_link`."""
        process = self.launch("start", "--port", 0, *arguments)
        wait_until(lambda: "running at" in process.log.read_text() or process.poll() is not None)
        output = process.log.read_text()
        assert process.poll() is None, output
        process.root = re.search(r"running at (http://\S+)/", output)[1]
        link = re.search(r"^ +(https?://\S+)$", output, re.MULTILINE)
        process.setup_link = link and link[1]
        return process

    def crawl_file(self, *seeds, name="test", **options):
        """Through the test web's proxy, with no pause unless one is given."""
        values = {"name": name, "seeds": list(seeds), "proxy": self.web.proxy, "delay_seconds": 0} | options
        path = self.folder / f"{name}.toml"
        path.write_text(tomlkit.dumps(values))
        return path

    def export(self, *arguments, name="test"):
        return [json.loads(line) for line in self.run("export", name, *arguments).stdout.splitlines()]

    def outcomes(self, name="test"):
        return {row["url"]: row["outcome"] for row in self.export("--urls", name=name)}

    def search(self, query, name="test", limit=1000):
        return json.loads(self.run("search", name, query, "--json", "--limit", limit).stdout)

    def connect(self):
        """To its database, in autocommit mode."""
        if url := self.env["DATABASE_URL"]:
            return closing(postgres.connect(url))
        return closing(sqlite3.connect(self.data / "crawladmin.sqlite3", timeout=20, isolation_level=None))

    def rows(self, statement):
        with self.connect() as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def freeze_shifts(self):
        """Stops each shift's process, and gives their ids. On SQLite, that is between two transactions."""
        with self.connect() as database:
            if not self.env["DATABASE_URL"]:
                database.execute("BEGIN IMMEDIATE")
            pids = [pid for (pid,) in database.execute("SELECT pid FROM crawls_shift WHERE pid IS NOT NULL")]
            for pid in pids:
                os.kill(pid, signal.SIGSTOP)
            time.sleep(0.05)
        return pids

    def kill_launched(self):
        for process in self._started:
            process.kill()
            process.wait()

    def close(self):
        self.kill_launched()
        if self._own_database:
            postgres.drop_database(self._own_database)
        for process in self._started:
            assert "Traceback" not in process.log.read_text(), process.log.read_text()


def descendants(pid):
    """The command line of each process below this one, by its id."""
    listing = subprocess.run(["ps", "-axww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 2) for line in listing.splitlines()]
    found, parents = {}, {pid}
    while children := {int(row[0]): row[-1] for row in rows if int(row[1]) in parents}:
        found |= children
        parents = set(children)
    return found


def living(pids):
    listing = subprocess.run(["ps", "-ax", "-o", "pid=,stat="], capture_output=True, text=True).stdout
    return {int(pid) for pid, state in map(str.split, listing.splitlines()) if "Z" not in state} & set(pids)


def kill_all(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
