"""A command that is killed while it writes a file leaves the old file, and nothing else."""

import os
import signal
import stat

import pytest
from django.core.management import call_command
from zstandard import ZstdError

from crawladmin.crawls.models import Page
from tests.support import postgres
from tests.support.product import Product, descendants, kill_all
from tests.support.waiting import wait_until

pytestmark = postgres.needs_sqlite
# Slow to copy, so that a signal can fall into it.
BALLAST = (
    "CREATE TABLE ballast AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30000) "
    "SELECT zeroblob(1000) FROM n"
)


def frozen_while_writing(product, folder, *arguments):
    def is_writing():
        process.send_signal(signal.SIGSTOP)
        if any(path.stat().st_size > 100_000 for path in folder.glob(".*/draft")):
            return True
        process.send_signal(signal.SIGCONT)
        return process.poll() is not None

    for _ in range(10):
        process = product.launch(*arguments)
        while not is_writing():
            os.sched_yield()
        if process.poll() is None:
            return process
    raise AssertionError("it was never caught writing")


@pytest.fixture
def backups(product):
    product.rows(BALLAST)
    (folder := product.folder / "backups").mkdir()
    (folder / "monday").write_text("the old one")
    return folder


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_backup_leaves_only_the_old_one(product, backups, number):
    process = frozen_while_writing(product, backups, "backup", backups / "monday")
    os.killpg(process.pid, number)
    process.send_signal(signal.SIGCONT)
    assert process.wait() != 0
    wait_until(lambda: len(list(backups.iterdir())) == 1, 0 if number == signal.SIGTERM else 10)
    assert (backups / "monday").read_text() == "the old one"


def test_the_next_backup_clears_up_after_a_power_cut_but_not_after_one_that_runs(product, backups):
    running = frozen_while_writing(product, backups, "backup", backups / "tuesday")
    product.run("backup", backups / "monday")
    assert len(list(backups.glob(".*"))) == 1
    kill_all([*descendants(running.pid), running.pid])
    running.wait()
    product.run("backup", backups / "monday")
    assert [path.name for path in backups.iterdir()] == ["monday"]

    restored = Product(product.folder / "new", product.web, database_url="")
    restored.folder.mkdir()
    frozen_while_writing(restored, restored.data, "restore", backups / "monday")
    restored.close()
    wait_until(lambda: [path.name for path in restored.data.iterdir()] == ["secret_key"])


def test_an_export_replaces_a_file_only_once_it_is_whole_and_still_writes_to_a_pipe(crawler, web, tmp_path):
    web.site("http://a.test", 2)
    crawler.crawl_from("a.test")
    (folder := tmp_path / "out").mkdir()
    file, pipe = folder / "file", folder / "pipe"
    file.touch(mode=0o640)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for output in (file, pipe):
            call_command("export", "test", output=output)
        whole = reader.read()
    Page.objects.update(content=b"damaged")
    with pytest.raises(ZstdError):
        call_command("export", "test", output=file)
    assert file.read_text() == whole != "" and stat.S_IMODE(file.stat().st_mode) == 0o640
    assert sorted(folder.iterdir()) == [file, pipe]
