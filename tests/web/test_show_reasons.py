"""Reasons reach people in English, never in the form that is stored."""

import html
import json
import re
from io import StringIO
from urllib.parse import urljoin

import pytest
from django.core.management import call_command

from crawladmin.crawls.models import Job
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import validate
from crawladmin.exchange import export
from crawladmin.tuning.preview import request_preview
from crawladmin.web.shared.roles import Role
from fetcher.reasons import Code
from tests.support.api import Api
from tests.support.outcomes import REASONS, crawl_many_outcomes

# A code's name in quotes, however they are escaped, or the repr of a Reason.
STORED_FORM = re.compile(rf"""(?:"|&quot;)(?:{"|".join(Code.__members__)})\\*(?:"|&quot;)|Code\.[A-Z]""")


@pytest.fixture
def crawl(crawler, keeper, web):
    crawl_many_outcomes(crawler, keeper, web)
    return crawler.crawl


def assert_english(shown, *sentences):
    assert not STORED_FORM.findall(shown)
    assert not [each for each in sentences if each not in shown]


def test_every_screen_of_a_crawl_shows_english(crawl, crawler, admin):
    root = f"/crawls/{crawl.pk}/"
    admin.get(f"{root}reports/", follow=True)
    crawler.run_jobs()
    screens, waiting = {}, [root]
    while waiting:
        path = waiting.pop()
        response = admin.get(path, follow=True)
        screens[path] = "" if response.streaming else response.text
        links = {urljoin(path, html.unescape(each)) for each in re.findall('href="([^"#]+)', screens[path])}
        # Filters combine without end, and add no other kind of screen.
        waiting += {each for each in links if each.startswith(root) and "&" not in each} - {
            *screens,
            *waiting,
        }
    assert not [path for path, shown in screens.items() if STORED_FORM.search(shown)]
    assert_english("".join(screens.values()), *REASONS.values(), "<td>HTTP 410 Gone</td>")
    assert {f"{root}findings/", f"{root}host/?host=closed.test"} <= screens.keys()


def test_the_api_commands_exports_and_previews_give_english(crawl, crawler):
    api, root = Api(Role.OPERATOR), f"/crawls/{crawl.pk}"
    rows = api.every_row(f"{root}/urls")
    assert {row["url"]: row["reason"] for row in rows}.items() >= REASONS.items()
    for row in rows:
        printed = StringIO()
        call_command("explain", crawl.name, row["url"], stdout=printed)
        explained = api.get(f"{root}/explain", url=row["url"])
        assert_english(printed.getvalue() + json.dumps([row, explained]), REASONS.get(row["url"], ""))
    answers = [api.get(f"{root}/host", host=host) for host in ("a.test", "closed.test", "dead.test")]
    assert_english(json.dumps([*answers, api.get(f"{root}/status")]))
    for format in ("csv", "jsonl"):
        assert_english(b"".join(export.stream(crawl, format, every_url=True)).decode(), "HTTP 404 Not Found")

    stored = settings_of(crawl)
    job = request_preview(crawl, validate(stored.as_dict() | {"disallowed": ["a.test/1"]}, stored))
    crawler.run_jobs()
    summary = json.dumps(Job.objects.get(pk=job.pk).result)
    assert_english(summary, "disallowed by a.test/1", "no longer: disallowed by a.test/ads/")
