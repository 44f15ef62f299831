import pytest

from crawladmin.crawls.secrets import secrets_in
from crawladmin.exchange import export
from crawladmin.web.shared.roles import Role
from fetcher.responses.headers import stored_headers
from tests.support.api import Api

ACCESS = """[a.test]
login = reader:mot de passé
X-Api-Key: open/sesame
X-Pin: 4711
Cookie: visit=marzipan; lang=en
Accept: text/html
[b.test]
Authorization: Bearer nutcracker
"""


def stored(name, value):
    headers = [("Set-Cookie", "id=gingerbread; Path=/"), (name, value)]
    return stored_headers(headers, secrets_in(ACCESS, "http://user:tunnelword@proxy.test:1"))


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("X-Api-Key", "open/sesame", "sesame"),
        ("Server", "gateway (OPEN/SESAME)", "SESAME"),
        ("Link", "</next?k=open%2Fsesame>", "sesame"),
        ("Content-Type", "text/html; charset=utf-8; k=marzipan", "marzipan"),
        ("X-Seen", "pin=4711", "4711"),
        ("X-Seen", "mot de passé".encode().decode("latin-1"), "mot de"),
        ("Via", "cmVhZGVyOm1vdCBkZSBwYXNzw6k=", "cmVh"),
        ("ETag", '"nutcracker"', "nutcracker"),
        ("X-Seen", "tunnelword", "tunnelword"),
        ("X-Seen", "gingerbread", "gingerbread"),
        ("X-Auth-Token", "short", "short"),
        ("X-Jeton", "9f8e7d6c5b4a3210", "9f8e"),
        ("X-Zugang", "eyJhbGciOiJIUzINiJxyz.e30.abc", "eyJ"),
        ("Location", "/files/a?page=2&access_token=plain", "plain"),
        ("X-Seen", '{"key": "open\\/sesame"}', "sesame"),
        ("X-OTP", "552901", "552901"),
        ("X-Next", "/next?sig=plain", "plain"),
        ("Location", "ftp://reader:plain@files.test/", "plain"),
        ("WWW-Authenticate", "Negotiate b3BhcXVl", "b3Bh"),
    ],
)
def test_a_secret_is_masked(name, value, secret):
    assert secret not in stored(name, value) and f"\n{name}: " in stored(name, value)


@pytest.mark.parametrize(
    "line",
    [
        'ETag: W/"5d41402abc4b2a76b9719d911017c592"',
        "Last-Modified: Tue, 03 Mar 2026 10:00:00 GMT",
        "Content-Type: text/html; charset=utf-8",
        "Content-Language: en",
        "Content-Length: 4711",
        "Vary: Cookie, Authorization",
        'WWW-Authenticate: Basic realm="Members"',
        "X-Robots-Tag: noarchive, max-image-preview:large",
        "Location: /a-long-and-readable-address-of-2026?page=2",
        "X-Cache: HIT from edge-3",
        "CF-Ray: 8c1f2a3b4d5e6f70-AMS",
        "X-Keywords: ferries, harbour",
        "X-Authored-By: the harbour office",
    ],
)
def test_an_ordinary_header_is_kept(line):
    assert stored(*line.split(": ", 1)).endswith(line)


def test_screens_api_and_exports_show_no_secret_even_once_it_is_removed(crawler, web, client):
    headers = {"X-Seen": "open/sesame", "X-Auth-Token": "issued", "ETag": '"v1"'}
    page = web.page("http://a.test/", headers=headers, content_type="text/html; k=open/sesame")
    crawler.crawl_from(page, site_access=ACCESS)
    crawler.edit(site_access="")
    api, ids = Api(Role.VIEWER), (crawler.crawl.pk, crawler.row(page).pk)
    client.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
    for shown in (
        client.get("/crawls/{}/urls/{}/".format(*ids)).text,
        str(api.get("/crawls/{}/pages/{}".format(*ids))),
        b"".join(export.stream(crawler.crawl, "warc")).decode(),
    ):
        assert "ETag: " in shown and "sesame" not in shown and "issued" not in shown
