"""Cookies along one redirect chain, kept as JSON between its hops."""

import urllib.request
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any

from requests.cookies import create_cookie

from fetcher.download.downloader import Response

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096  # one Set-Cookie header, as in browsers
MAX_JAR_BYTES = 8000  # servers refuse a longer Cookie header

StoredCookie = dict[str, Any]
_STORED_FIELDS = ("domain", "path", "name", "value", "secure")


def carry_cookies(jar: list[StoredCookie], url: str, response: Response) -> list[StoredCookie]:
    """The jar after this response. It holds no lifetimes, so merely renewing a cookie changes nothing."""
    values = [value for value in response.all_headers("Set-Cookie") if len(value) <= MAX_COOKIE_BYTES]
    if not values:
        return jar
    headers = Message()
    for value in values[:MAX_COOKIES]:
        headers["Set-Cookie"] = value
    cookies = _load(jar)
    answer: Any = SimpleNamespace(info=lambda: headers)
    cookies.extract_cookies(answer, urllib.request.Request(url))
    stored = [{name: getattr(each, name) for name in _STORED_FIELDS} for each in cookies]
    newest_first = sorted(stored, key=lambda cookie: cookie in jar)
    return sorted(_within_limits(newest_first), key=lambda each: (each["domain"], each["path"], each["name"]))


def cookie_header(jar: list[StoredCookie], url: str) -> str:
    if not jar:
        return ""
    request = urllib.request.Request(url)
    _load(jar).add_cookie_header(request)
    return request.get_header("Cookie", "")


def _load(jar: list[StoredCookie]) -> CookieJar:
    # Left to its defaults, the jar shares a host's cookies with its subdomains, and accepts Domain=co.uk.
    policy = DefaultCookiePolicy(
        strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain
    )
    cookies = CookieJar(policy)
    for stored in jar:
        cookie = create_cookie(**{name: stored[name] for name in _STORED_FIELDS if name in stored})
        cookie.domain_specified = cookie.domain.startswith(".")
        cookies.set_cookie(cookie)
    return cookies


def _within_limits(cookies: list[StoredCookie]) -> list[StoredCookie]:
    kept, room = [], MAX_JAR_BYTES
    for cookie in cookies[:MAX_COOKIES]:
        room -= len(f"{cookie['name']}={cookie['value']}; ")
        if room >= 0:
            kept.append(cookie)
    return kept
