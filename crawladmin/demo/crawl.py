"""The demo's crawl: making it, keeping it pointed at the demo's web, and what to try in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.resources import files
from itertools import count

from django.db import transaction
from django.db.models import F

from crawladmin.crawls import control
from crawladmin.crawls.models import Crawl, Installation
from crawladmin.crawls.settings.crawl_file import read_crawl_file
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.demo.proxy import DemoProxy
from crawladmin.tuning.revisions import create_crawl

# The user name marks the demo's crawl and its copies, whatever they are called.
_PROXY = "http://crawladmin-demo@127.0.0.1:"
_THINGS_TO_TRY = (
    "Watch the dashboard: within half a minute, only daily-gazette.test is left, waiting at its quota.",
    "Search for puffin, and pick a topic: the bird, the ferry or the football club.",
    "Search for tax office. The Revenue Service never says it, and is found by the text of links to it.",
    "Search for casino. Put casino#3,bonus:NOPROCESS first in the word filter, preview it, and save.",
    "Under Pages and URLs, see why pages were filtered, duplicates, gone, a trap or refused by robots.txt.",
    "Allow world-birds.example, which is out of scope though three sites link to it.",
)


@contextmanager
def demo_web(with_crawl: bool) -> Iterator[Crawl | None]:
    """Serves the demo's web, and yields its running crawl if `with_crawl` is set.

    The web is also served, unasked, while a crawl of it exists: its old port may be another program's by now.
    """
    crawls = Crawl.visible().order_by("pk")
    earlier = list(crawls.filter(options__proxy__startswith=_PROXY))
    if not (earlier or with_crawl):
        yield None
        return
    with DemoProxy() as server:
        proxy = f"{_PROXY}{server.server_port}"
        for crawl in earlier:
            _set_proxy(proxy, crawl)
        yield _started(earlier[0] if earlier else _create(proxy)) if with_crawl else None


def things_to_try(crawl: Crawl, address: str) -> str:
    steps = "".join(f"  {number}. {step}\n" for number, step in enumerate(_THINGS_TO_TRY, start=1))
    return (
        f"The crawl “{crawl.name}” is reading the web of Testonia, an invented country, served from here.\n"
        f"Open {address} and try these:\n\n{steps}"
    )


def _create(proxy: str) -> Crawl:
    text = files("crawladmin.demo").joinpath("crawl.toml").read_text("utf-8")
    name, settings = read_crawl_file(text, lambda _: DEFAULTS)
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    free_name = next(each for each in names if not Crawl.objects.filter(name=each).exists())
    return create_crawl(free_name, replace(settings, proxy=proxy), "demo")


def _started(crawl: Crawl) -> Crawl:
    with suppress(control.Refused):  # by a disk limit that the user set, as the dashboard will say
        control.start(crawl)
    return crawl


def _set_proxy(proxy: str, crawl: Crawl) -> None:
    """Rewrites the proxy in every revision, so that restoring any of them keeps the crawl working."""
    with transaction.atomic():
        crawl.options["proxy"] = proxy
        crawl.save(update_fields=["options"])
        for revision in crawl.revisions.filter(settings__proxy__startswith=_PROXY):
            revision.settings["proxy"] = proxy
            revision.save(update_fields=["settings"])
        Installation.objects.update(version=F("version") + 1)
        control.retry_hosts(crawl.pk)
