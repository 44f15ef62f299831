import codecs
import random

import pytest
from protego import Protego

from fetcher.rules.robots import MAX_ROBOTS_BYTES, Robots, decode_robots
from fetcher.urls import normalize

CLOSED = "User-agent: *\nDisallow: /\n"


def refusal(body, path):
    return Robots(body).refusal(normalize(path, "http://a.test/"))


@pytest.mark.parametrize(
    ("rules", "path", "line"),
    [
        ("disallow:  /private # secret", "/private/x", "disallow:  /private"),
        ("Disallow: /private", "/Private", None),
        ("Disallow:", "/", None),
        ("Disallow: cgi-bin", "/cgi-bin/x", "Disallow: cgi-bin"),
        ("Dissalow /a", "/a", "Dissalow /a"),
        ("Disallow: /\rAllow: /a\r\nDisallow: /a/b", "/a/b", "Disallow: /a/b"),
        ("Disallow: /a\nAllow: /a", "/a", None),
        ("Disallow: *.pdf$", "/a.pdf", "Disallow: *.pdf$"),
        ("Disallow: *.pdf$", "/a.pdf?x", None),
        ("Disallow: /*?", "/a?b", "Disallow: /*?"),
        ("Disallow: /café", "/caf%c3%a9", "Disallow: /café"),
        ("Disallow: /50%-off", "/50%-off", "Disallow: /50%-off"),
        ("Disallow: /a%2Fb", "/a/b", None),
        ("Disallow: /a%2A", "/ab", None),
        ("Disallow: /a%2A", "/a*", "Disallow: /a%2A"),
        ("Disallow: /", "/robots.txt", None),
    ],
)
def test_refusal_quotes_the_deciding_line(rules, path, line):
    assert refusal(f"User-agent: *\n{rules}", path) == line


@pytest.mark.parametrize(
    ("body", "refused"),
    [
        ("User-agent: Crawl\nDisallow: /", False),
        ("User-agent: CrawladminBot-News\nDisallow: /", False),
        ("User-agent: crawladminbot/1.0\nDisallow: /", True),
        ("User-agent: Other, CrawladminBot\nDisallow: /", True),
        (CLOSED + "User-agent: CrawladminBot\nDisallow:", False),
        ("User-agent: *\nDisallow:\nUser-agent: Other\nDisallow: /", False),
        ("User-agent: *\n\nSitemap: /s\nCrawl-delay: 1\nUser-agent: Other\nDisallow: /", True),
        ("User-agent: *\nAllow: /x\nUser-agent: Other\nAllow: /\n" + CLOSED, True),
        ("Disallow: /", False),
    ],
)
def test_only_our_groups_bind_us(body, refused):
    assert bool(refusal(body, "/page")) == refused


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("2.5", 2.5),
        ("0,5", 0.5),
        ("10s", 10),
        ("2 minutes", 120),
        ("1e9", 1e9),
        ("nan", 0),
        ("-3", 0),
        ("", 0),
    ],
)
def test_crawl_delay_is_read_as_sites_write_it(value, seconds):
    assert Robots(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == seconds


def test_crawl_delay_for_another_crawler_is_not_ours():
    assert Robots("User-agent: *\nCrawl-delay: 1\nUser-agent: Other\nCrawl-delay: 99").crawl_delay == 1


def test_sitemaps_are_resolved_and_listed_once():
    robots = Robots("Sitemap: /s.xml\nsitemap: HTTP://A.test/s.xml\nSitemap: file:///s.xml\nSitemap:")
    assert robots.sitemaps("http://a.test/robots.txt") == ["http://a.test/s.xml"]


@pytest.mark.parametrize(
    "body",
    [
        CLOSED.encode("utf-8-sig"),
        codecs.BOM_UTF8[:2] + CLOSED.encode(),
        CLOSED.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLOSED.encode("utf-16-be"),
        CLOSED.encode("utf-16-le"),
    ],
)
def test_byte_order_marks_and_nul_are_dropped(body):
    assert decode_robots(body) == CLOSED


def test_path_in_a_legacy_encoding_keeps_its_bytes():
    body = decode_robots(b"User-agent: *\nDisallow: /caf\xe9")
    assert refusal(body, "/caf%E9") and not refusal(body, "/caf%E8")


def test_html_page_has_no_rules_but_a_stray_tag_spoils_nothing():
    assert decode_robots(f"\n<!-- x -->\n<!DOCTYPE html><pre>\n{CLOSED}".encode()) == ""
    assert refusal(decode_robots(f"<b>Warning</b>\n{CLOSED}".encode()), "/")


def test_line_cut_by_the_size_limit_is_dropped():
    start = CLOSED + "#" * (MAX_ROBOTS_BYTES - len(CLOSED) - len("\nAllow: /")) + "\n"
    assert decode_robots(f"{start}Allow: /public".encode()) == start


def test_random_files_agree_with_protego_shown_every_rule():
    rng = random.Random(1)

    def path(pieces):
        return "/" + "".join(rng.choices(["a", "b", "/", "=", "%2F", "%C3%A9", *pieces], k=rng.randrange(5)))

    for _ in range(100):
        lines = [
            f"{rng.choice(['Allow', 'Disallow'])}: {path('**')}{rng.choice(['', '$'])}" for _ in range(25)
        ]
        body = "\n".join(["User-agent: *", *lines])
        robots, whole = Robots(body), Protego.parse(body)
        for url in ("http://a.test" + path("a") for _ in range(30)):
            line = robots.refusal(url)
            assert (line is None) == whole.can_fetch(url, "any")
            assert line is None or not Protego.parse(f"User-agent: *\n{line}").can_fetch(url, "any")
