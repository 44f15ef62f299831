import random

import pytest

from crawladmin.crawls.settings.crawl_file import read_crawl_file, write_crawl_file
from crawladmin.crawls.settings.validation import DEFAULTS, validate
from fetcher.rules.lines import InvalidLines, decode_typed

FILE = '''name = "canada"
seeds = [
  "example.ca",  # a "quoted" remark
  'https://wiki.test/Canada',
]
disallowed = ["domain:ads.test", "news.test#100"]
word_filter = """
[domain:wiki.test]
-canada,-"québec":NOPROCESS
"""
delay_seconds = 2
'''


def read(text):
    return read_crawl_file(text, lambda name: DEFAULTS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_as_editors_save_it_reads_like_a_clean_one(encoding, line_end):
    assert read(decode_typed(FILE.replace("\n", line_end).encode(encoding))) == read(FILE)


def test_keys_may_be_typed_in_any_letter_case():
    assert read(FILE.replace("name", "Name").replace("delay_seconds", "DELAY_SECONDS")) == read(FILE)


def test_a_name_is_the_same_however_its_accents_are_stored():
    assert read(FILE.replace("canada", "que\u0301bec", 1))[0] == "qu\xe9bec"


def test_another_encoding_is_refused_at_its_line():
    with pytest.raises(InvalidLines, match="line 9: the file is not UTF-8"):
        decode_typed(FILE.encode("cp1252"))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("https://wiki", "ftp://wiki", 4, "not an http or https address"),
        ("news.test#100", "news.test#many", 6, "disallowed"),
        (":NOPROCESS", ":NOPROCES", 9, "word_filter"),
        ("delay_seconds = 2", "delay_seconds = -2", 11, "greater than or equal to 0"),
        ("delay_seconds = 2", "delay_seconds = nan", 11, "Enter a number"),
        ("delay_seconds = 2", "delay_seconds = true", 11, "must be a number"),
        ("delay_seconds = 2", "delay_seconds = 2\nDelay_Seconds = 3", 11, "given twice"),
        ("delay_seconds = 2", "Delay = 2", 11, "did you mean delay_seconds"),
        ("delay_seconds = 2", "delay_seconds = 2 s", 11, "not valid TOML"),
        ("delay_seconds = 2", "contact = ops", 11, "put text in quotes"),
        ("delay_seconds = 2", "delay_seconds =\xa02", 11, "no-break"),
        ('"canada"', "“canada”", 1, "curly quotes"),
        ("delay_seconds = 2", "max_depth = 1.5", 11, "whole number"),
        ("delay_seconds = 2", 'scope = "everything"', 11, "folders, seeds, domains, allowed, web"),
        ("delay_seconds = 2", 'contact = "a@b.test\\r\\nX-Evil: 1"', 11, "contact"),
        ("delay_seconds = 2", 'proxy = "socks5://127.0.0.1:1"', 11, "http or https proxy"),
        ("delay_seconds = 2", 'private_networks = ["lan"]', 11, "not an address or a network"),
        ("delay_seconds = 2", 'ca_file = "/no/such.pem"', 11, "Cannot read"),
        ("delay_seconds = 2", "[crawl]", 11, "unknown option"),
        ('name = "canada"', "", 1, "name: is required"),
        ('name = "canada"', 'name = "../x"', 1, "Start with a letter"),
        ('name = "canada"', "name = [1]", 1, "name"),
    ],
)
def test_an_error_names_its_line_and_cause(old, new, line, message):
    with pytest.raises(InvalidLines) as raised:
        read(FILE.replace(old, new))
    (error,) = raised.value.errors
    assert error.number == line and message in error.message


@pytest.mark.parametrize("seed", range(5))
def test_any_settings_survive_writing_and_reading(seed):
    chance = random.Random(seed)

    def comments():
        return [
            "# " + "".join(chance.choices("a\"'\\#é\t[]", k=chance.randrange(12))) + "." for _ in range(8)
        ]

    for _ in range(20):
        lines = {"seeds": ["a.test", *comments()], "word_filter": [*comments(), "", 'x,"y z":NOINDEX']}
        settings = validate(
            lines | {"max_depth": chance.choice([0, None]), "keep_filtered": chance.random() < 0.5}
        )
        assert read(write_crawl_file("a name", settings)) == ("a name", settings)


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(seed):
    chance = random.Random(seed)
    refused = 0
    for _ in range(150):
        at = chance.randrange(len(FILE))
        damaged = (
            FILE[:at]
            + chance.choice(['"', "'", "\\", "[", "#", "\n", "\0", ""])
            + FILE[at + chance.randrange(4) :]
        )
        try:
            read(damaged)
        except InvalidLines as invalid:
            refused += 1
            assert all(1 <= error.number <= damaged.count("\n") + 1 for error in invalid.errors)
    assert refused
