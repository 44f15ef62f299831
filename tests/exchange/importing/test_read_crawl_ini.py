import random

import pytest

from crawladmin.crawls.settings.validation import DEFAULTS, validate
from crawladmin.exchange.importing.yioop import read_crawl_ini
from fetcher.rules.lines import InvalidLines


@pytest.fixture
def ini(sample):
    return sample("crawl.ini")


def read(text):
    return read_crawl_ini(text, DEFAULTS).settings


def test_a_crawl_ini_gives_its_sites_scope_depth_order_and_file_types(ini):
    assert read(ini) == validate(
        {
            "seeds": ["http://portal.test/", "http://news.test/editor's;pick"],
            "scope": "allowed",
            "allowed": ["domain:test", "http://wiki.example/québec/"],
            "disallowed": ["# Advertising", "domain:ads.test", "http://news.test/#100"],
            "order": "importance",
            "file_types": ["html", "pdf"],
        }
    )
    assert read(ini.replace("'-1'", "'3'")).max_depth == 3


def test_what_has_no_meaning_here_is_named(ini):
    options, file_types = read_crawl_ini(ini, DEFAULTS).notes
    assert "channel (line 5), arc_dir (line 6), [indexing_plugins] plugins (line 31)." in options
    assert file_types.endswith(": jpg.")


@pytest.mark.parametrize(("line", "scope"), [("restrict_sites_by_url = false;", "web"), ("", "seeds")])
def test_a_crawl_that_is_not_restricted_is_pointed_out(ini, line, scope):
    settings, notes = read_crawl_ini(ini.replace("restrict_sites_by_url = true;", line), DEFAULTS)
    assert settings.scope == scope and "restrict_sites_by_url" in notes[-1]


def test_options_that_the_file_cannot_state_keep_their_stored_values(ini):
    kept = {"proxy": "http://me:secret@proxy.test:1", "private_networks": "10.0.0.0/8", "delay_seconds": 7}
    stored = validate(kept | {"seeds": "old.test", "max_depth": 2, "word_filter": "x:NOINDEX"})
    settings = read_crawl_ini(ini, stored).settings
    assert settings == validate(read(ini).as_dict() | kept | {"word_filter": "x:NOINDEX"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("';\n", "'\n"),
        ("';\n", "' ; a remark\n"),
        (" = ", "="),
        ("url[]", "\tURL[]"),
        ("[seed_sites]", "[ Seed_Sites ] ; start here"),
        ("'domain:test'", '"domain:test"'),
        ("'domain:test'", "‘domain:test’"),
        ("'domain:test'", "domain:test"),
        ("true", "'On'"),
    ],
)
def test_a_file_edited_by_hand_reads_the_same(ini, old, new):
    assert read(ini.replace(old, new)) == read(ini)


def test_a_comment_over_several_lines_is_kept_and_later_lines_keep_their_numbers(ini):
    dated = ini.replace("[seed_sites]\n", "[seed_sites]\nurl[] = '#\n#Added on Monday\n#';\n")
    assert read(dated).seeds.startswith("#\n#Added on Monday\n#\nhttp://portal.test/")
    with pytest.raises(InvalidLines, match="line 28: "):
        read(dated.replace("http://portal", "ftp://portal"))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("#100", "#many", 22, "not a quota"),
        ("'domain:test'", "'domain:test#5'", 16, "belongs in Disallowed"),
        ("'-1'", "'deep'", 4, "max_depth: Enter a whole number"),
        ("true", "maybe", 7, "not true or false"),
        ("true", "", 7, "not true or false"),
        ("'ad'", "'zz'", 3, "breadth first"),
        ("channel = '0'", "max_depth = '2'", 5, "line 4 gives it another value"),
        ("'domain:ads.test';", "'domain:ads.test", 21, "not closed"),
        ("'domain:ads.test';", "'a.test'; url[] = 'b.test';", 21, "one setting on each line"),
        ("url[] = 'domain:ads.test';", "ads.test", 21, "expected a [section]"),
        ("[disallowed_sites]", "[disalowed_sites]", 20, "did you mean url in [disallowed_sites]"),
        ("sites_by_url", "site_by_url", 7, "did you mean restrict_sites_by_url"),
        ("[seed_sites]", "[other]", 1, "[seed_sites]: Give at least one"),
    ],
)
def test_an_error_names_the_files_own_line(ini, old, new, line, message):
    with pytest.raises(InvalidLines) as raised:
        read(ini.replace(old, new))
    (error,) = raised.value.errors
    assert error.number == line and message in error.message


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(ini, seed):
    chance, refused = random.Random(seed), 0
    for _ in range(80):
        at = chance.randrange(len(ini))
        damaged = ini[:at] + chance.choice("\"'[]=;#\n\0") + ini[at + chance.randrange(4) :]
        try:
            read(damaged)
        except InvalidLines as invalid:
            refused += 1
            assert all(1 <= error.number <= damaged.count("\n") + 1 for error in invalid.errors)
    assert refused
