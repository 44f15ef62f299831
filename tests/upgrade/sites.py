"""The web that the released version crawled, and that the upgraded one goes on with."""

import zlib

from tests.support.web import Reply, html, prose, redirect

TOWN, ARCHIVE, LIBRARY, NEWS, SHOP, HARBOUR, WIKI = (
    f"http://{name}.example.org" for name in ("town", "archive", "library", "news", "shop", "harbour", "wiki")
)
HIDDEN, RETITLED, FERRY, POOL, STAFF, PAYROLL = (
    f"{TOWN}/{path}" for path in ("dump", "hall", "ferry", "pool", "staff", "members/pay")
)
RECORDS = [f"{ARCHIVE}/{number}" for number in range(24)]
VANISHED = RECORDS[:8]
STORIES = [f"{NEWS}/{number}" for number in range(12)]
WARES = [f"{SHOP}/{number}" for number in range(6)]
BERTHS = [f"{HARBOUR}/", f"{HARBOUR}/berths"]
ARTICLES = [f"{WIKI}/", f"{WIKI}/otters"]
API_KEY = "c0ffee0123456789"
QUOTA = 3

CRAWLS = {
    "town": {
        "seeds": [f"{TOWN}/", RECORDS[0], f"{LIBRARY}/"],
        "disallowed": [f"{TOWN}/private/"],
        "word_filter": "casino:NOPROCESS",
        "site_access": f"[{TOWN}/members/]\nlogin = clerk:a long password\nX-Api-Key: {API_KEY}",
        "schedule": ["refresh day 1 at 03:00"],
        "time_zone": "America/Toronto",
    },
    "wiki": {"seeds": [ARTICLES[0]], "stay_fresh": True},
    "news": {"seeds": [STORIES[0], WARES[0], BERTHS[0]], "disallowed": [f"shop.example.org#{QUOTA}"]},
}


def build(web, *, edited):
    """The ferry's and the pool's pages were edited between the first crawl and the refresh."""
    paths = [
        "dump",
        "hall",
        "ferry",
        "pool",
        "staff",
        "members/pay",
        "bets",
        "old",
        "copy",
        "lost",
        "private/a",
    ]
    _page(web, f"{TOWN}/", "Bienvenue à l’hôtel de ville 市役所", [f"/{path}" for path in paths])
    _page(web, HIDDEN, "municipal landfill")
    _page(web, RETITLED, "municipal council")
    _page(web, FERRY, f"hovercraft {prose('winter')}" if edited else "paddle steamer")
    notice = "Closed until June because of an outbreak." if edited else "The pool is open as usual this week."
    _page(web, POOL, f"{prose('rules', 300)}</p><p>{notice}</p><p>{prose('lanes', 300)}")
    _page(web, STAFF, f'directory <iframe src="{PAYROLL}"></iframe>')
    _page(web, PAYROLL, "salaries", headers={"X-Api-Key": API_KEY})
    _page(web, f"{TOWN}/bets", "casino")
    web[f"{TOWN}/old"] = redirect(RETITLED)
    web[f"{TOWN}/copy"] = web.routes[f"{TOWN}/"]
    for word, pages in {
        "minutes": RECORDS,
        "books": [f"{LIBRARY}/"],
        "headline": STORIES,
        "bargain": WARES,
        "mooring": BERTHS,
        "encyclopedia": ARTICLES,
    }.items():
        for url in pages:
            _page(web, url, word, pages if url == pages[0] else ())


def _page(web, url, text, links=(), headers=None):
    body = html(f"{text} {prose(url)}", links, prose(f"title {url}", 3))
    headers = {"ETag": f'"{zlib.crc32(body.encode())}"', **(headers or {})}

    def answer(request):
        is_unchanged = request.headers.get("If-None-Match") == headers["ETag"]
        return Reply(status=304, headers=headers) if is_unchanged else Reply(body, headers=headers)

    web[url] = answer
