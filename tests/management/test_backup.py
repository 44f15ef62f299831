import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.product import Product
from tests.support.waiting import wait_until


@pytest.mark.slow
def test_a_backup_taken_during_a_crawl_restores_to_a_working_search(web, tmp_path, prepared_data):
    original, restored = (Product(tmp_path / name, web, database_url="") for name in ("old", "new"))
    shutil.copytree(prepared_data, original.data)
    restored.folder.mkdir()
    web.page("http://a.test/", "quince", links=[f"/{number}" for number in range(200)])
    backup = tmp_path / "backup.sqlite3"
    with closing(original), closing(sqlite3.connect(original.data / "crawladmin.sqlite3")) as database:
        running = original.launch("crawl", original.crawl_file("a.test", delay_seconds=0.5), "--workers", 1)
        wait_until(lambda: database.execute("SELECT 1 FROM crawls_page").fetchall())
        original.run("backup", backup)
        assert running.poll() is None
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    restored.run("restore", backup)
    assert [result["url"] for result in restored.search("quince")["results"]] == ["http://a.test/"]
    assert (restored.data / "secret_key").read_text() == (original.data / "secret_key").read_text()
    assert "already holds an installation" in restored.run("restore", backup, check=False).stderr
