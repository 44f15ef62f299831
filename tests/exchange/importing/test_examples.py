from pathlib import Path

import pytest

from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.crawl_file import read_crawl_file
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.tuning.advice import advice_on
from fetcher import urls
from fetcher.rules.judge import Knowledge, UrlFacts, judge_url

EXAMPLES = Path(__file__).parents[3] / "examples"
REFUSALS = {
    "national.toml": {
        "https://www.ottawa.ca/en/": None,
        "https://fr.wikipedia.org/wiki/Hockey": None,
        "https://torontosun.com/sports": None,
        "https://blog.example.ca/post?replytocom=5": "disallowed",
        "https://news.africa/": "out_of_scope",
    },
    "documentation.toml": {
        "https://docs.python.org/3/library/re.html": None,
        "https://docs.python.org/2/library/re.html": "out_of_scope",
        "https://docs.python.org/3/genindex-A.html": "disallowed",
        "https://docs.djangoproject.com/en/5.2/_modules/django/": "disallowed",
    },
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_an_example_is_valid_and_does_what_its_comments_say(db, path):
    rules = CrawlRules(read_crawl_file(path.read_text("utf-8"), lambda name: DEFAULTS)[1])
    assert advice_on(rules) == []
    for url, refusal in REFUSALS[path.name].items():
        verdict = judge_url(UrlFacts(url, urls.split(url)), rules.urls, Knowledge())
        assert (verdict and verdict.outcome) == refusal, url
