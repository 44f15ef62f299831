import itertools
import random
import re

import pytest

from crawladmin.tuning.reach import Reach
from fetcher.rules.globs import glob_matches, globs_overlap
from fetcher.rules.lines import InvalidLines
from fetcher.rules.site_patterns import ANY, bare_rule_host, globs_of
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.urls import normalize


def covers(outer, inner):
    """With `may_overlap`, a plain reference for the indexed lookups of SiteList."""
    wide, narrow = globs_of(outer.pattern), globs_of(inner.pattern)
    names = narrow.host, f".{bare_rule_host(narrow.host[1:])}" if narrow.host[0] == "." else narrow.host
    return (
        wide.port in (ANY, narrow.port)
        and any(glob_matches(wide.host, name) for name in names)
        and glob_matches(wide.path, narrow.path)
    )


def may_overlap(one, other):
    a, b = globs_of(one.pattern), globs_of(other.pattern)
    hosts = (a.host, b.host), (f".www{a.host}", b.host), (a.host, f".www{b.host}")
    return (
        (a.port == b.port or ANY in (a.port, b.port))
        and any(globs_overlap(*pair) for pair in hosts)
        and globs_overlap(a.path, b.path)
    )


def rule(text):
    return parse_site_rules(text, quotas=True)[0]


@pytest.mark.parametrize(
    ("text", "matched", "missed"),
    [
        ("domain:ca", "ca/ a.b.ca:8080/x", "x.africa/ ca.test/"),
        ("domain:.ottawa.ca", "www.ottawa.ca/ a.b.ottawa.ca/", "ottawa.ca/ xottawa.ca/"),
        ("domain:www.a.test", "www.a.test/ x.www.a.test/", "a.test/"),
        ("domain:gov.*", "gov.uk/ a.gov.au/", "egov.uk/"),
        ("domain:a.test:81/x", "b.a.test:81/xy", "b.a.test/x a.test:81/"),
        (
            "http://www.a.test/Docs/",
            "a.test/docs/ www.a.test/DOCS/x a.test:81/docs/",
            "a.test/docs b.a.test/docs/",
        ),
        ("*/*logout", "a.test:8811/x/logout [::1]:81/logout", "a.test:8811/login"),
        ("a.test:443/x", "a.test/x a.test:80/x a.test:443/x", "a.test:81/x"),
        ("http://a.test", "a.test/ www.a.test:81/x", "a.test.evil.test/ xa.test/"),
        ("a.test:81", "a.test:81/x", "a.test/ a.test:810/"),
        ("a.test/$", "a.test/", "a.test/x a.test/?x"),
        ("a.test/a$*", "a.test/a$b", "a.test/a"),
        ("http://*.a.*/a/*.pdf$", "x.a.test/a/b/c.PDF", "x.a.test/a/c.pdf?x b.test/x.a.test/a/c.pdf"),
        ("*/*?sort=", "a.test/b?sort=1", "a.test/b?x=1"),
        ("a.test/*?", "a.test/b?c", "a.test/b"),
        ("Bücher.test/CAFÉ", "bücher.test/café bücher.test/CAFÉ", "bucher.test/café bücher.test/cafe"),
        ("a.test/?q=it's", "a.test/?q=it's", "a.test/?q=its"),
        ("domain:рф", "пример.рф/", "a.ru/"),
        ("[0::1]:81/x", "[::1]:81/x", "[::1]/x"),
        ("domain:127.0.0.1", "127.0.0.1:81/", "127.0.0.10/"),
    ],
)
def test_rule_matches_what_it_says(text, matched, missed):
    sites = SiteList([rule(text)])
    for scheme, place in itertools.product(["http", "https"], f"{matched} {missed}".split()):
        assert bool(sites.first_match(normalize(f"{scheme}://{place}"))) == (place in matched.split()), place


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "domain:ca",
            "DOMAIN:CA",
            "domain: ca",
            "domain:ca.",
            "domain:ca/ ; ours",
            "\ufeffdomain:ca#5 # slowly",
        ],
        ["domain:.ca", "domain:*.ca", "*.ca", ".ca"],
        ["http://a.test/docs", "https://WWW.a.test/%44ocs*", "a.test/docs**$", "//a.test/docs"],
        ["http://a.test", "a.test", "a.test:*/", "https://a.test/"],
        ["http://a.test:80/x", "a.test:443/x"],
    ],
)
def test_lines_that_mean_the_same_share_a_pattern(spellings):
    assert {rule(text).pattern for text in spellings} == {spellings[0]}


@pytest.mark.parametrize(
    ("ending", "quota"),
    [
        ("#100", 100),
        (" #100", 100),
        (" # 100", 100),
        ("#1,000 ; big", 1000),
        ("#0", None),
        (" # 2 bad", None),
    ],
)
def test_quota_is_read(ending, quota):
    assert rule("a.test/" + ending).quota == quota


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.test#abc", "not a quota"),
        ("a.test#-5", "not a quota"),
        ("a.test #100 an hour", "not a quota"),
        ("a.test b.test", "one site on each line"),
        ("domain:", "host name is missing"),
        ("domain:.", "host name is missing"),
        ("/docs/", "host name is missing"),
        ("domian:ca", "neither domain:NAME"),
        ("a.test:99999", "port"),
        ("ftp://a.test/", "not an http"),
        ("a..test", "not a host name"),
        ("a.test,", "not a host name"),
        ("http//a.test", "not an http"),
        ("http://me:secret@a.test/", "password"),
    ],
)
def test_bad_line_names_its_cause(text, cause):
    with pytest.raises(InvalidLines, match=cause):
        rule(text)


def test_every_bad_line_is_reported_with_its_number():
    with pytest.raises(InvalidLines) as invalid:
        parse_site_rules("; note\r\n\r\na.test#5\r\nb.test\r\n???")
    assert [error.number for error in invalid.value.errors] == [3, 5]
    assert "Disallowed Sites" in invalid.value.errors[0].message


def test_lowest_line_is_the_first_match():
    sites = SiteList(reversed(parse_site_rules("b.test\na.test/x\ndomain:test\n*/x")))
    assert sites.first_match("http://a.test/x").text == "a.test/x"
    assert [each.line for each in sites.all_matches("http://a.test/x")] == [2, 3, 4]
    assert sites and not SiteList([])


def test_many_wildcards_do_not_backtrack():
    assert not SiteList([rule("a.test/" + "*a" * 200 + "*b")]).first_match("http://a.test/" + "a" * 2000)


HOSTS = ["a.t", "www.a.t", "b.a.t", "www.b.a.t", "ba.t", "a.u", "a.t.u"]
PATHS = ["/" + "".join(letters) for size in range(4) for letters in itertools.product("xy", repeat=size)]
URLS = [f"http://{host}{port}{path}" for host in HOSTS for port in ("", ":81", ":82") for path in PATHS]


def random_rule(rng):
    """A line, and a regular expression written straight from the manual."""
    host = rng.choice(["a.t", "b.a.t", "a.u", "*.t", "a.*", "*a.t", "*.a.*", "b*", "*"])
    port = rng.choice(["", "", "", ":*", ":81", ":80", ":443"])
    path = rng.choice(["", "/" + "".join(rng.choices("xy*", k=rng.randrange(4))) + rng.choice(["", "$"])])
    port_pattern = {":81": ":81", ":80": "", ":443": ""}.get(port, r"(:\d+)?")
    rest = port_pattern + (path or "/").replace("*", ".*") + ".*"
    if rng.random() < 0.2:
        name, dot = rng.choice(["t", "a.t", "www.a.t", "u"]), rng.choice(["", "."])
        return f"domain:{dot}{name}{port}{path}", rf"([^/]*\.){'' if dot else '?'}{re.escape(name)}{rest}"
    scheme = rng.choice(["", "", "http://", "https://", "//"])
    return scheme + host + port + path, r"(www\.)?" + re.escape(host).replace(r"\*", "[^/:]*") + rest


@pytest.mark.parametrize("seed", range(20))
def test_random_lists_agree_with_trying_each_rule(seed):
    rng = random.Random(seed)
    lines, expressions = zip(*(random_rule(rng) for _ in range(rng.choice([12, 80]))), strict=True)
    rules = parse_site_rules("\n".join(lines))
    reach = {
        each: {url for url in URLS if re.fullmatch("http://" + expression, url)}
        for each, expression in zip(rules, expressions, strict=True)
    }
    listed, others = rules[8:], rules[:8]
    sites = SiteList(listed)
    for url in URLS:
        expected = [each for each in listed if url in reach[each]]
        assert sites.all_matches(url) == expected
        assert sites.first_match(url) == next(iter(expected), None)
    for other in others:
        assert rule(other.pattern).pattern == other.pattern
        assert covers(other, other)
        assert sites.covering(other) == next((each for each in listed if covers(each, other)), None)
        assert sites.overlaps(other) == any(may_overlap(each, other) for each in listed)
        for each in listed:
            assert not covers(each, other) or reach[other] <= reach[each]
            assert may_overlap(each, other) or not reach[each] & reach[other]


@pytest.mark.parametrize("seed", range(10))
def test_an_edit_reaches_every_url_whose_deciding_line_it_changes(seed):
    rng = random.Random(seed)
    lines = [random_rule(rng)[0] for _ in range(6)]
    texts = ["\n".join(rng.sample(lines, 4)) for _ in range(2)]
    lists = [SiteList(parse_site_rules(text)) for text in texts]
    is_reached = Reach.of_list(*texts).url_test()
    for url in URLS:
        deciding = {match and match.text for match in (each.first_match(url) for each in lists)}
        assert len(deciding) == 1 or is_reached(url)


@pytest.mark.parametrize(
    ("outer", "inner", "covered", "overlapping"),
    [
        ("domain:ca", "a.ca/x#5", True, True),
        ("domain:ca", "domain:.a.ca", True, True),
        ("a.ca/x", "www.a.ca/x/*.pdf$", True, True),
        ("domain:.a.ca", "a.ca", False, True),
        ("a.ca/x", "domain:ca", False, True),
        ("a.ca/x", "a.ca/y", False, False),
        ("a.ca/", "a.ca:81/", True, True),
        ("a.ca:81/", "a.ca/", False, True),
        ("a.ca:80/", "a.ca:81/", False, False),
        ("domain:ca", "domain:africa", False, False),
    ],
)
def test_rules_are_compared(outer, inner, covered, overlapping):
    sites = SiteList([rule(outer)])
    assert bool(sites.covering(rule(inner))) == covered
    assert sites.overlaps(rule(inner)) == overlapping
