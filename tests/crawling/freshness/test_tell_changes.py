import random

import pytest

from fetcher.compare.changes import is_minor_change
from fetcher.documents.document import Document
from fetcher.documents.sitemap import read_sitemap
from fetcher.parse import packing
from tests.support.web import prose


def article(line):
    lines = filter(None, [prose(1, 100), prose(2, 100), line, prose(3)])
    return Document("html", title="Title", text="\n".join(lines))


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("10:15", "11:47", True),
        ("It is now 2026-03-01 10:15:01 UTC", "It is now 2026-03-02 11:47:32 UTC", False),
        ("1,024 views", "1,311 views", False),
        ("Sponsored: the best soap", "", False),
        ("Buy the best soap in town today", "Cheap flights for your next holiday", True),
        ("The concert is on 3 June at the old mill", "The concert is on 4 June at the old mill", True),
        ("Doors open at 9:00", "Doors open at 10:00", True),
        ("Last updated 3 March 2031", "Last updated 19 April 2031", False),
        ("Next meeting updated to 12 March 2031", "Next meeting updated to 19 April 2031", True),
        ("Book online from 3 April, with 40 places", "Book online from 9 May, with 25 places", True),
        ("Price: $10", "Price: $12", True),
        ("", "The event has been cancelled", True),
    ],
)
def test_clocks_and_advertisements_are_minor_changes_but_facts_are_not(old, new, changed):
    assert is_minor_change(article(old), article(new)) is not changed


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
