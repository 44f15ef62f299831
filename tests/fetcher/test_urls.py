import random
import re

import pytest

from fetcher import urls


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        (" \n rules.html\t", "http://a.test/club/rules.html"),
        ("../x/./y#part", "http://a.test/x/y"),
        ("//B.Test.:80", "http://b.test/"),
        ("/café", "http://a.test/caf%C3%A9"),
        ("/caf%c3%a9/%7Eme", "http://a.test/caf%C3%A9/~me"),
        ("/sale/50%-off%20now", "http://a.test/sale/50%25-off%20now"),
        ("/a%2fb", "http://a.test/a%2Fb"),
        ("https://bücher.test:443/", "https://xn--bcher-kva.test/"),
        ("http://0x7f.1:8080/", "http://127.0.0.1:8080/"),
        ("http://me:secret@b.test/", "http://b.test/"),
        ("?utm_source=x&id=2&fbclid=y", "http://a.test/club/?id=2"),
        ("?sid=12&ref=home", "http://a.test/club/?sid=12&ref=home"),
        ("/a/b/..;jsessionid=1/c", "http://a.test/a/c"),
        ("http://[your-site-here/", None),
        ("javascript:go()", None),
        ("/\ud800", None),
    ],
)
def test_link_gets_one_spelling(href, expected):
    assert urls.normalize(href, "http://a.test/club/") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Example.com ", "http://example.com/"),
        ("localhost:8000/a b", "http://localhost:8000/a%20b"),
        ("HTTPS://example.com/@me", "https://example.com/@me"),
    ],
)
def test_typed_address_needs_no_scheme(text, expected):
    assert urls.from_typed(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "/docs/",
        "http//example.com",
        "ftp://a.test/",
        "a.test b.test",
        "mailto:a@b.test",
        "a.test/" + "x" * 3000,
    ],
    ids=lambda text: text[:20],
)
def test_typed_nonsense_is_refused(text):
    with pytest.raises(ValueError, match="address"):
        urls.from_typed(text)


@pytest.mark.parametrize("start", ["", "//", "http://", "ftp://"])
def test_typed_password_is_refused_without_being_repeated(start):
    with pytest.raises(ValueError, match="Site Access") as refusal:
        urls.from_typed(f"{start}me:secret@a.test/")
    assert "secret" not in str(refusal.value)


def test_any_link_normalizes_to_a_fixed_point_that_is_safe_to_send():
    rng = random.Random(1)
    starts = ["", "/", "//", "http://a.test/", "https://[::1]:8/", "HTTP://É.test", "http://a.b.test"]
    pieces = [
        *"/./?&=#%;:@ \\'\"|[é\0\na",
        "..",
        "%2e",
        "%2F",
        "%41",
        "%zz",
        ";jsessionid=1",
        ";%6Asessionid=",
        "_ga=",
    ]
    for _ in range(20_000):
        href = rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randrange(8)))
        if url := urls.normalize(href, "http://a.test/b/c?d"):
            # The fragment keeps the URL off the path for plain ones, so the two paths are compared.
            assert urls.normalize(url) == urls.normalize(url + "#") == url, href
            assert re.fullmatch(r"https?://[!-~]+", url), href
            parts = urls.split(url)
            assert parts.origin + parts.target == url
            assert re.fullmatch(rf"https?://{re.escape(parts.host)}(:\d+)?", parts.origin)


def test_a_link_that_looks_plain_is_spelled_as_the_full_parser_would():
    chance = random.Random(2)
    hosts = ["a.test", "1.2.3.4", "01.2.3.4", "1.2.3", "199.0.0.256", "0.0.0.0", "a.b.c.d.test", "a-.test"]
    ports = ["", ":80", ":443", ":0080", ":8080", ":59999", ":65536", ":"]
    for _ in range(3000):
        path = "".join(chance.choices(["/", "/", "a", ".", "..", "~", "-"], k=chance.randrange(6)))
        url = f"{chance.choice(['http', 'https'])}://{chance.choice(hosts)}{chance.choice(ports)}/{path}"
        assert urls.normalize(url) == urls.normalize(f"{url}#fragment"), url
