import json

import pytest

from fetcher.download import Response
from fetcher.download.cookies import MAX_JAR_BYTES, carry_cookies, cookie_header

URL = "https://www.shop.co.uk/a/b"


def after(*values, jar=(), url=URL):
    response = Response(302, [("Set-Cookie", value) for value in values], None, 0, 0, "")
    return json.loads(json.dumps(carry_cookies(list(jar), url, response)))


@pytest.mark.parametrize(
    ("attributes", "gets_it", "does_not"),
    [
        ("", "http://www.shop.co.uk/a/c", "https://www.shop.co.uk/other"),
        ("; Path=/", "https://www.shop.co.uk/other", "https://sub.www.shop.co.uk/"),
        ("; Domain=shop.co.uk", "https://shop.co.uk/a/", "https://myshop.co.uk/a/"),
        ("; Secure; SameSite=Lax", URL, "http://www.shop.co.uk/a/b"),
    ],
)
def test_cookie_goes_only_where_it_belongs(attributes, gets_it, does_not):
    jar = after("id=1" + attributes)
    assert (cookie_header(jar, gets_it), cookie_header(jar, does_not)) == ("id=1", "")


@pytest.mark.parametrize("url", ["http://127.0.0.1:8000/", "http://localhost/", "http://[::1]:8000/"])
def test_cookie_returns_to_a_host_without_a_domain(url):
    assert cookie_header(after('id="a b"', url=url), url) == 'id="a b"'


@pytest.mark.parametrize("domain", ["other.test", "co.uk", "uk"])
def test_cookie_for_another_site_is_dropped(domain):
    assert after(f"id=1; Domain={domain}") == []


def test_cookies_are_renewed_replaced_and_deleted():
    jar = after("a=1; Max-Age=60", "b=2", "c=3")
    assert after("a=1; Max-Age=99", jar=jar) == jar
    jar = after("a=4", "b=; Max-Age=0", "c=; Expires=Thu, 01 Jan 1970 00:00:00 GMT", jar=jar)
    assert cookie_header(jar, URL) == "a=4"


def test_full_jar_keeps_the_newest():
    jar = after("z=" + "x" * 1000, jar=after(*(f"c{number}={'x' * 1000}" for number in range(200))))
    assert "z=" in cookie_header(jar, URL)
    assert len(cookie_header(jar, URL)) <= MAX_JAR_BYTES
