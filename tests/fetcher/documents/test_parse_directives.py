import pytest

from fetcher.documents.directives import parse_directives, parse_refresh
from fetcher.documents.document import Redirect

PAGE = "http://orchard.test/a/"


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["NOINDEX,nofollow"], "NOINDEX NOFOLLOW"),
        (["noindex nocache; nosnippet"], "NOINDEX NOARCHIVE NOSNIPPET"),
        (["none"], "NOINDEX NOFOLLOW"),
        (["all", "index, follow", ""], ""),
        (["max-snippet: 0, noarchive"], "NOSNIPPET NOARCHIVE"),
        (["max-snippet:-1, max-image-preview:none, nofollow"], "NOFOLLOW"),
        (["otherbot: noindex, nofollow", "noarchive"], "NOARCHIVE"),
        (["360Spider: noindex", "mj12bot: nofollow", "bot2: none"], ""),
        (["otherbot: noindex, CrawladminBot: nofollow"], "NOFOLLOW"),
        (["unavailable_after: Friday, 25-Jun-2100 15:00:00 GMT+01:00, noarchive"], "NOARCHIVE"),
        (["unavailable_after: 2100-06-25T15:00:00Z, nofollow"], "NOFOLLOW"),
    ],
)
def test_directives_meant_for_us_add_up(values, names):
    assert {directive.name for directive in parse_directives(values)} == set(names.split())


@pytest.mark.parametrize(
    ("value", "permanent"),
    [("0; URL=b", True), ("1,url = 'b'", True), (' 0.5 ; "b" ', True), ("url=b", True), ("10;b", False)],
)
def test_refresh_is_a_redirect(value, permanent):
    assert parse_refresh(value, PAGE) == Redirect(PAGE + "b", permanent)


@pytest.mark.parametrize(
    "value", ["", "5", "0;", "0; url=", "0; url=./#top", "30; url=b", "soon", "0; url=javascript:go()"]
)
def test_refresh_is_no_redirect(value):
    assert parse_refresh(value, PAGE) is None
