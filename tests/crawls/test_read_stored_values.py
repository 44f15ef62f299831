"""What another version stored may have keys that this one does not know, and may lack some that it does."""

import pytest

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Crawl, Freshness, Revision
from crawladmin.crawls.refresh_report import refresh_report
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from crawladmin.tuning.drafts import begin_draft, drafted_settings, on_latest
from crawladmin.web.shared.roles import Role
from tests.support.api import Api

RETIRED = {"retired": 1}


def from_another_version(values):
    return {name: value for name, value in values.items() if name not in ("order", "time_zone")} | RETIRED


def test_a_crawl_runs_on_stored_options_with_an_unknown_key_and_missing_ones(crawler, web):
    pages = web.site("http://a.test", 2)
    crawl = crawler.create(pages[0], order="importance", max_depth=3)
    Crawl.objects.update(options=from_another_version(crawl.options))
    assert crawler.run() == dict.fromkeys(pages, "indexed")
    assert (settings_of(crawl).order, settings_of(crawl).max_depth) == ("breadth", 3)


def test_typed_settings_still_refuse_an_unknown_key():
    with pytest.raises(InvalidSettings, match="retired: unknown option"):
        validate({"seeds": ["a.test"]} | RETIRED)


def test_an_old_revision_is_shown_and_restored(crawler, log_in):
    crawl = crawler.create("a.test", max_depth=3)
    crawler.edit(max_depth=4, order="importance")
    first = Revision.objects.get(number=1)
    first.settings = from_another_version(first.settings)
    first.difference.append({"option": "retired", "label": "Old option", "before": "0", "after": "1"})
    first.save()
    assert "Old option" in log_in(Role.OPERATOR).get(f"/crawls/{crawl.pk}/history/").text
    api, path = Api(Role.ADMINISTRATOR), f"/crawls/{crawl.pk}/revisions"
    assert api.get(path)["rows"][-1]["difference"][-1]["option"] == "retired"
    assert api.get(f"{path}/1")["settings"]["max_depth"] == 3
    api.post(f"{path}/1/restore", {"revision": 2})
    crawl.refresh_from_db()
    assert (settings_of(crawl).order, settings_of(crawl).max_depth) == ("breadth", 3)


def test_a_draft_and_its_preview_pass_over_an_unknown_option(crawler):
    crawl = crawler.create("a.test")
    stored = settings_of(crawl)
    proposed = validate(stored.as_dict() | {"max_depth": 1}, stored)
    draft = begin_draft(crawl, stored, proposed, "tester", "")
    draft.changes |= RETIRED
    crawl.jobs.filter(kind="preview").update(arguments={"settings": from_another_version(proposed.as_dict())})
    crawler.run_jobs()
    assert drafted_settings(draft, stored) == on_latest(draft, stored).settings == proposed


@pytest.mark.parametrize(
    ("kind", "arguments"), [("apply", {"urls": True}), ("clock", {"before": 20.0, "after": 10.0})]
)
def test_a_job_passes_over_an_unknown_argument(crawler, kind, arguments):
    job = jobs.request(crawler.create("a.test").pk, kind, **arguments, **RETIRED)
    jobs.run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, job.error) == ("done", "")


def test_a_refresh_report_is_read_with_an_unknown_count_and_missing_ones(crawler):
    crawl = crawler.create("a.test")
    Freshness.set(crawl.pk, refresh_report={"began_at": 1.0, "is_over": True, "checked": 2} | RETIRED)
    assert str(refresh_report(crawl.pk)) == "The refresh checked 2 URLs: 0 changed, 0 new, 0 gone."
