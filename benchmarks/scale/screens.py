"""What is timed while the crawl runs. The crawl and its first URL have the id 1."""

from benchmarks.harness.screens import Screen
from benchmarks.webs.web import COMMON_WORD, SECTIONS, Web
from benchmarks.webs.words import vocabulary


def screens_of(web: Web) -> list[Screen]:
    host, seed, words = web.addresses()[-1], web.seeds()[-1], vocabulary()
    two_words, prefix = {"q": f"{words[60]} {words[300]}"}, f"{seed}{SECTIONS[0]}/"
    return [
        Screen("Crawls", "crawls", ()),
        Screen("Dashboard", "dashboard"),
        Screen("Options", "options"),
        Screen("History", "history"),
        Screen("URLs", "urls"),
        Screen("URLs, far down the list", "urls", query={"after": seed}),
        Screen("URLs of one outcome, far down", "urls", query={"outcome": "robots", "after": web.live_pages}),
        Screen("URLs of one host and outcome", "urls", query={"host": host, "outcome": "indexed"}),
        Screen("URLs by prefix", "urls", query={"prefix": prefix}),
        Screen(
            "URLs by prefix and an outcome that none has", "urls", query={"prefix": seed, "outcome": "gone"}
        ),
        Screen("URLs by text", "urls", query={"text": words[100]}),
        Screen("One URL", "url", (1, 1)),
        Screen("Cached copy", "cached", (1, 1)),
        Screen("Explain", "explain", query={"url": f"{prefix}unknown"}),
        Screen("Review", "review"),
        Screen("Hosts", "hosts"),
        Screen("One host", "host", query={"host": host}),
        Screen("Queues", "queues"),
        Screen("One queue", "queue", (1, 2)),
        Screen("Traps and mirrors", "findings"),
        Screen("Yield", "yield"),
        Screen("Suggestions", "suggestions"),
        Screen("Freshness", "freshness"),
        Screen("Changes", "changes"),
        Screen("Workers", "workers", ()),
        Screen("Metrics", "metrics", ()),
        Screen("Search, a word on every page", "crawl-search", query={"q": COMMON_WORD}),
        Screen("Search, two common words", "crawl-search", query=two_words),
        Screen("Search, a rarer word", "crawl-search", query={"q": words[5000]}),
        Screen("API: crawls", "api:list_crawls", ()),
        Screen("API: status", "api:read_status"),
        Screen("API: settings", "api:read_settings"),
        Screen("API: URLs, far down the list", "api:list_urls", query={"after": seed}),
        Screen("API: pages of one host", "api:list_pages", query={"host": host}),
        Screen("API: one page", "api:read_page", (1, 1)),
        Screen("API: its links", "api:list_links", (1, 1)),
        Screen("API: hosts", "api:list_hosts"),
        Screen("API: one host", "api:read_host", query={"host": host}),
        Screen("API: yield", "api:read_yield", query={"table": "hosts"}),
        Screen("API: explain", "api:explain_url", query={"url": seed}),
        Screen("API: search, two common words", "api:search_crawl", query=two_words),
    ]
