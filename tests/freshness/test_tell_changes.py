import random

import pytest

from fetcher import packing
from fetcher.changes import has_changed, is_error_page
from fetcher.documents.document import Document
from fetcher.documents.sitemap import read_sitemap
from tests.support.web import prose


def article(line):
    return Document("html", "Title", "\n".join(filter(None, [prose(1, 100), prose(2, 100), line, prose(3)])))


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("10:15", "11:47", False),
        ("It is now 2026-03-01 10:15:01 UTC", "It is now 2026-03-02 11:47:32 UTC", False),
        ("1,024 views", "1,311 views", False),
        ("Sponsored: the best soap", "", False),
        ("Buy the best soap in town today", "Cheap flights for your next holiday", False),
        ("The concert is on 3 June at the old mill", "The concert is on 4 June at the old mill", True),
        ("Doors open at 9:00", "Doors open at 10:00", True),
        ("Price: $10", "Price: $12", True),
        ("", "The event has been cancelled", True),
    ],
)
def test_clocks_and_advertisements_are_no_change_but_facts_are(old, new, changed):
    assert has_changed(article(old), article(new)) is changed


def test_each_sitemap_entry_keeps_its_own_date_through_packing():
    chance = random.Random(6)
    dates = [chance.choice(["", "soon", "2026-01-02", "2026-01-02T03:04:05+01:00"]) for _ in range(200)]
    entries = [
        [f"<loc>/{at}</loc>", f"<lastmod> {date} </lastmod>" * bool(date)] for at, date in enumerate(dates)
    ]
    body = "".join(f"<url>{''.join(chance.sample(parts, 2))}</url>" for parts in entries)
    links = read_sitemap("http://site.test/map", "", f"<urlset>{body}</urlset>".encode()).links
    assert packing.unpack_links(packing.pack_links(links)).dates == [
        date.replace("soon", "") for date in dates
    ]


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("The page you asked for could not be found.", True),
        ("Error establishing a database connection", True),
        ("503 Service Unavailable", True),
        ("Bicycle maintenance, on Saturdays", False),
        (f"What to do when a service is temporarily unavailable\n{prose(1, 200)}", False),
    ],
)
def test_only_a_short_page_that_tells_of_a_fault_is_an_error_page(text, is_error):
    assert is_error_page(Document("html", "Title", text)) is is_error
