"""A made-up web with random outages of every kind ends with the same index as without them."""

import os
import random

import pytest

from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Url
from tests.support.outages import OUTAGES, break_site
from tests.support.web import Reply, redirect, text

SEEDS = range(int(os.environ.get("CRAWLADMIN_TEST_OUTAGE_SEEDS", 3)))
SIZES = {"small.test": 6, "middle.test": 14, "large.test": 30}
DAY = 86_400


def build(web, chance):
    """Hosts with folders, dead links, a forbidden folder, redirects and a robots.txt. Gives their pages."""
    pages = []
    for host, size in SIZES.items():
        root = f"http://{host}"
        own = [f"{root}/{chance.choice(['', 'a/', 'b/'])}p{number}" for number in range(size)]
        odd = [f"{root}/closed/{number}" for number in range(size // 5)]
        web.routes.update(dict.fromkeys(odd, Reply(status=403)))
        web[f"{root}/old"] = redirect(own[0])
        web[f"{root}/robots.txt"] = text("User-agent: *\nDisallow: /secret")
        odd += [f"{root}/old", f"{root}/dead", web.page(f"{root}/secret")]
        web.page(f"{root}/", links=[*own[:2], *odd, *own[2:]])
        pages += [web.page(url, links=chance.sample(own, 2)) for url in own]
    return pages


def edit(web, chance, pages):
    for url in chance.sample(pages, 8):
        web.page(url, f"edit {chance.random()}", links=[web.page(f"{url}-{chance.randrange(99)}")])
    for url in chance.sample(pages, 2):
        web.page(url, title=f"another page {url}")
    del web.routes[chance.choice([url for url in pages if url in web.routes])]


class Outages:
    """Each begins at a random request, and lasts from seconds to a day. One may turn into another."""

    def __init__(self, crawler, web, chance):
        self.crawler, self.web, self.chance = crawler, web, chance
        self.count = 0

    def plan(self, *, is_first_crawl):
        for host, size in SIZES.items():
            # A notice on a new URL can be told only by a second URL that gives it, after a first good page.
            first, last = (2, size - 3) if is_first_crawl else (0, size)
            self._plan(host, len(self.web.requested(host)) + self.chance.randint(first, last))

    def _plan(self, host, begins_after):
        chance, began = self.chance, []
        spells = [(chance.choice(list(OUTAGES)), chance.choice([20, 50, 900, DAY / 2])) for _ in range(2)]
        spells = spells[: chance.randint(1, 2)]

        def answer(request):
            if not began and len(self.web.requested(host)) > begins_after:
                began.append(self.crawler.time())
                self.count += 1
            elapsed = self.crawler.time() - began[0] if began else float("inf")
            for kind, seconds in spells:
                if (elapsed := elapsed - seconds) < 0:
                    return OUTAGES[kind](request)
            return None

        break_site(self.web, host, answer, spares=chance.choice([(), ("/robots.txt",)]))


def index_of(crawl):
    known = Url.objects.filter(crawl=crawl).exclude(outcome="out_of_scope")
    documents = stored_pages.documents_of([url.pk for url in known if url.outcome == "indexed"])
    return {url.url: (url.outcome, documents.get(url.pk)) for url in known}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_the_index_ends_the_same_as_with_no_outage(crawler, web, seed):
    chance = random.Random(seed)
    pages, outages = build(web, chance), Outages(crawler, web, chance)
    calm, troubled = (crawler.create(*SIZES, name=name) for name in ("calm", "troubled"))
    for number in range(3):
        for crawl in (calm, troubled):
            web.overrides.clear()
            if crawl is troubled:
                outages.plan(is_first_crawl=not number)
            crawler.crawl = crawl
            refresh_now(crawl)
            crawler.keep_running(2.9 * DAY)
            assert crawl.state == "finished"
        assert index_of(troubled) == index_of(calm)
        edit(web, chance, pages)
    assert outages.count == 3 * len(SIZES)
    assert not any(request.path == "/secret" for request in web.log)
