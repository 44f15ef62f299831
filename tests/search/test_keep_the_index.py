import shutil
import sys

import pytest
from django.core.management import call_command

from crawladmin.crawls import change_log, control
from crawladmin.crawls.models import ChangeLogCursor
from crawladmin.search import upkeep
from crawladmin.search.index import storage
from crawladmin.search.index.writer import PageWriter


def overwrite(folder):
    for path in folder.glob("**/*.idx"):
        path.write_bytes(b"\xff" * 20 + path.read_bytes()[20:])


def make_older(folder):
    (folder / "pages.json").write_text('{"version": 0}')


@pytest.mark.parametrize("harm", [shutil.rmtree, overwrite, make_older])
def test_a_harmed_index_is_noticed_and_rebuilt(crawler, web, find, harm):
    pages = web.site("http://a.test", 3, text="maple")
    crawler.crawl_from("a.test")
    assert set(find("maple")) == set(pages) and upkeep.is_up_to_date(crawler.crawl.pk)
    harm(storage.folder_of(crawler.crawl.pk))
    assert upkeep.needs_indexer(crawler.crawl.pk) and not upkeep.is_up_to_date(crawler.crawl.pk)
    assert set(find("maple")) == set(pages) and upkeep.is_up_to_date(crawler.crawl.pk)


def test_a_rebuild_goes_on_from_its_last_commit(crawler, web, ask, monkeypatch):
    monkeypatch.setattr("crawladmin.search.index.writer.PAGES_AT_ONCE", 2)
    web.site("http://a.test", 6, text="maple")
    crawler.crawl_from("a.test")
    writer = PageWriter(crawler.crawl.pk)
    writer.write_some()
    writer.commit()
    writer.write_some()
    writer.close()
    assert not storage.is_built(crawler.crawl.pk)
    assert ask("maple").total == 7


def test_the_index_follows_the_rules_and_goes_with_its_crawl(crawler, web, ask):
    web.site("http://a.test", 2, text="maple")
    crawler.crawl_from("a.test")
    assert ask("maple").total == 3
    crawler.edit(disallowed="http://a.test/p1")
    assert ask("maple").total == 2
    control.delete(crawler.crawl)
    crawler.run_jobs()
    assert not storage.folder_of(crawler.crawl.pk).exists()


@pytest.fixture
def one_change_pending(crawler, web, ask):
    web.site("http://a.test", 2, text="maple")
    crawler.crawl_from("a.test")
    assert ask("maple").total == 3
    crawler.edit(disallowed="http://a.test/p1")


@pytest.mark.parametrize("step", ["search.index.storage.write_manifest", "crawls.change_log.advance"])
def test_a_kill_after_tantivy_commits_only_repeats_work(crawler, one_change_pending, ask, monkeypatch, step):
    writer = PageWriter(crawler.crawl.pk)
    writer.write_some()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(f"crawladmin.{step}", lambda *_, **__: sys.exit())
        writer.commit()
    writer.close()
    assert upkeep.needs_indexer(None)
    assert ask("maple").total == 2 and not upkeep.needs_indexer(None)


def test_changes_that_were_never_committed_are_read_again(crawler, one_change_pending, ask):
    writer = PageWriter(crawler.crawl.pk)
    writer.write_some()
    writer.close()
    assert ask("maple").total == 2


def test_an_index_whose_cursor_is_lost_is_rebuilt(crawler, one_change_pending, ask):
    ChangeLogCursor.objects.all().delete()
    change_log.append(crawler.crawl.pk, [crawler.row("http://a.test/").pk])
    change_log.subscribe(crawler.crawl.pk, "another reader")
    assert ask("maple").total == 2


def test_changes_from_before_cursors_are_indexed_with_no_rebuild(crawler, one_change_pending, ask):
    (kept := storage.pages_folder(crawler.crawl.pk) / "kept").touch()
    call_command("migrate", "crawls", "0006", verbosity=0)
    call_command("migrate", verbosity=0)
    assert ask("maple").total == 2 and kept.exists()
