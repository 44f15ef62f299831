"""The web of Testonia: which pages there are, and how they link. Every name is under a reserved domain."""

import re
from collections.abc import Iterator
from functools import cache

from django.utils.text import slugify

from crawladmin.demo.pages import Anchor, Theme, address_of, page, phrases, prose

Pages = Iterator[tuple[str, str]]  # each URL, and its HTML

ROBOTS = {"http://revenue.test/robots.txt": "User-agent: *\nDisallow: /accounts/\n"}
REDIRECTS = {"http://old-ferries.test/": "http://island-ferries.test/"}
_DIRECTORIES = {"directory.test": "The Testonian Directory", "reading-room.test": "The Reading Room"}
_CALENDAR = re.compile(r"http://events\.test/calendar\?year=(\d{4})&month=(\d\d?)")
_WITH_PRINT_COPIES = "island-kitchen.test"
# Links on home pages that lead to refusals, dead ends and junk.
_STRAY_LINKS: dict[str, list[Anchor]] = {
    "revenue.test": [("/accounts/sign-in", "Your account"), ("/accounts/payments", "Your payments")],
    "seabird-trust.test": [
        ("http://world-birds.example/", "World Birds"),
        ("/annual-report", "Annual report"),
    ],
    "field-notes.test": [("http://world-birds.example/", "Birds abroad"), ("http://ads.test/boots", "Boots")],
    "nature-museum.test": [("http://world-birds.example/", "An atlas"), ("/old-wing", "The old wing")],
    "slow-travel.test": [("http://old-ferries.test/", "The ferry company"), ("http://maps.example/", "Maps")],
    "timetables.test": [("http://maps.example/", "Route maps"), ("http://harbour-board.test/tides", "Tides")],
    "terrace-talk.test": [("http://lucky-shells.test/", "Our sponsor"), ("http://ads.test/kit", "New kit")],
    "market-day.test": [("http://best-deals.test/", "Bargains"), ("http://revenue.test/", "Tax office")],
}


def html_at(url: str) -> str | None:
    if month := _CALENDAR.fullmatch(url):
        return _calendar(int(month[1]), int(month[2]))
    return _fixed_pages().get(url)


@cache
def _fixed_pages() -> dict[str, str]:
    themes = [Theme(**table) for table in phrases()["themes"].values()]
    unlisted = [Theme(**phrases()[name]) for name in ("junk", "abroad")]
    parts = [
        _portal(themes),
        _newspaper(Theme(**phrases()["news"])),
        _encyclopedia(phrases()["encyclopedia"]),
        *(_directory(host, themes) for host in _DIRECTORIES),
        *(_site(host, theme) for theme in themes + unlisted for host in theme.sites),
    ]
    return {url: html for part in parts for url, html in part}


def _portal(themes: list[Theme]) -> Pages:
    links = [
        *((f"http://directory.test/{slugify(theme.title)}", theme.title) for theme in themes),
        # The site never calls itself this, so only the links' text finds it.
        ("http://revenue.test/", "Tax office"),
        ("http://daily-gazette.test/", "The Daily Gazette"),
        ("http://events.test/calendar?year=2025&month=1", "What’s on"),
    ]
    welcome = "Twelve islands, one web. Start here for the services, news and pastimes of Testonia."
    yield "http://portal.test/", page("Welcome to Testonia", [welcome], links)
    yield "http://events.test/", page("Events", ["Fairs, concerts and regattas, month by month."], links[-1:])


def _site(host: str, theme: Theme) -> Pages:
    name = theme.sites[host]
    contents = [(address_of(host, subject), subject) for subject in theme.subjects]
    links = [*contents, *_STRAY_LINKS.get(host, ())]
    yield f"http://{host}/", page(name, [f"Welcome to {name}. {theme.motto}"], links)
    for url, subject in contents:
        copies = [(f"{url}/print", "Print this page")] if host == _WITH_PRINT_COPIES else []
        html = page(f"{subject} | {name}", prose(theme, subject, url), copies)
        yield from ((each, html) for each in (url, *(target for target, _ in copies)))


def _directory(host: str, themes: list[Theme]) -> Pages:
    """Yields directory pages, the experts from which search draws its topics."""
    name = _DIRECTORIES[host]
    sections = [(address_of(host, theme.title), theme.title) for theme in themes]
    yield f"http://{host}/", page(name, [f"{name} lists the best of the Testonian web by subject."], sections)
    for (url, _), theme in zip(sections, themes, strict=True):
        links = [(f"http://{site}/", site_name) for site, site_name in theme.sites.items()]
        links += [(address_of(site, each), each) for site in theme.sites for each in theme.subjects[:2]]
        introduction = [theme.motto, *prose(theme, theme.subjects[0], url)]
        yield url, page(f"{theme.title} | {name}", introduction, links)


def _newspaper(theme: Theme) -> Pages:
    headlines = [f"{subject} in {town}" for town in phrases()["towns"] for subject in theme.subjects]
    stories = [(address_of("daily-gazette.test", headline), headline) for headline in headlines]
    yield "http://daily-gazette.test/", page("The Daily Gazette", [theme.motto], stories)
    for url, headline in stories:
        yield url, page(f"{headline} | The Daily Gazette", prose(theme, headline, url))


def _encyclopedia(articles: dict[str, str]) -> Pages:
    contents = [(address_of("encyclopedia.example", title), title) for title in articles]
    yield (
        "http://encyclopedia.example/",
        page("The Example Encyclopedia", ["Articles on everything."], contents),
    )
    for url, title in contents:
        yield url, page(f"{title} | The Example Encyclopedia", [articles[title]])


def _calendar(year: int, month: int) -> str:
    """A trap: there is always a next month, and nothing is ever on."""
    following = f"/calendar?year={year + month // 12}&month={month % 12 + 1}"
    text = f"Nothing is planned for month {month} of {year}. Please try another month."
    return page("What’s on in Testonia", [text], [(following, "Next month")])
