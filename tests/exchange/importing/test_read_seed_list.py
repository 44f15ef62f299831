import csv
import io
import random

import pytest

from crawladmin.exchange.importing.candidates import SeedCandidate, Skipped, UnreadableList
from crawladmin.exchange.importing.seed_lists import MAX_LINES, read_seed_list

A, B = "http://a.example/", "http://b.example/"


def entries(text, separator=None, encoding="utf-8"):
    return list(read_seed_list(text.encode(encoding), separator).entries)


def addresses(text, separator=None):
    return [each.url for each in entries(text, separator) if isinstance(each, SeedCandidate)]


@pytest.mark.parametrize(
    "text",
    [
        "a.example\n\n  B.EXAMPLE\xa0\n",
        "a.example, b.example",
        "a.example b.example",
        "http://a.example/,http://b.example/",
        "1. a.example\n2) b.example",
        "#1 a.example\n#2 b.example",
        "- [A](http://a.example/)\n- B <http://b.example/>",
        "“a.example”\n'http://b.example/'",
        "a.example  # see c.example\n; d.example\nb.example ; too",
        '["http://a.example/", "http://b.example/"]',
        "<urlset><url><loc>http://a.example/</loc></url><url><loc>http://b.example/</loc></url></urlset>",
        "1,a.example\n2,b.example",
        "#N/A,a.example\n#REF!,b.example\n# 3,c.example",
        "Top sites, from c.example\n\nRank;Site;Score\n1;a.example;10.50\n;;\n2;b.example;9,5",
        "sep=;\n;Domain\n;a.example\n;b.example",
        "#,Domain\n#1,a.example\n#2,b.example",
        "| n | url |\n|---|---|\n| 1 | a.example |\n| 2 | b.example |",
        "origin,rank\nhttp://a.example,1000\nhttp://b.example,1000",
        "http://a.example/,1\nhttp://b.example/,2",
        "Logo URL\tURL\nhttp://c.example/a.png\ta.example\nhttp://c.example/b.png\tb.example",
        'note,url\n"two\nlines",a.example\n"say ""hi""",b.example',
        'note,url\n"stray,a.example\nfine,b.example',
    ],
)
def test_a_list_is_read_however_it_is_laid_out(text):
    assert addresses(text) == [A, B]


@pytest.mark.parametrize(
    ("line", "url"),
    [
        ("http://a.example/news,12,title.html", "http://a.example/news,12,title.html"),
        ("http://a.example/Mercury_(planet)", "http://a.example/Mercury_(planet)"),
        ("http://a.example/annual report.pdf", "http://a.example/annual%20report.pdf"),
        ("http://a.example?tags=a,b", "http://a.example/?tags=a,b"),
        ("http://intranet/", "http://intranet/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("10.0.0.5/docs/", "http://10.0.0.5/docs/"),
        ("http://[::1]:81/", "http://[::1]:81/"),
        ("пример.испытание", "http://xn--e1afmkfd.xn--80akhbyknj4f/"),
    ],
)
def test_an_unusual_address_is_kept_whole(line, url):
    assert addresses(line) == [url]


def test_a_separator_that_is_named_settles_a_doubtful_list():
    assert addresses("a.example/x,1") == [f"{A}x,1"]
    assert addresses("a.example/x,1", ",") == [f"{A}x"]
    assert addresses("a.example/,1", "none") == [f"{A},1"]


@pytest.mark.parametrize("name", ["seeds.txt", "top-sites.csv", "bookmarks.html"])
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_file_as_other_programs_save_it_reads_like_a_clean_one(sample, name, encoding, line_end):
    clean = entries(sample(name))
    assert len(clean) >= 5
    assert entries(sample(name).replace("\n", line_end), encoding=encoding) == clean


def test_each_row_that_gives_no_seed_is_named_with_its_line_and_cause():
    text = "Top\nrank,domain\n1,a.example\n2,ftp://b.example\n3,\n4,10.5\n5,A.example\n6,b.example\nThe end"
    causes = {each.line: each.cause for each in entries(text) if isinstance(each, Skipped)}
    expected = {
        1: "title",
        2: "header",
        4: "not an http",
        5: "empty",
        6: "no domain",
        7: "line 3",
        9: "no web",
    }
    assert causes.keys() == expected.keys()
    assert all(expected[line] in cause for line, cause in causes.items())


def test_bookmarks_keep_their_folders_and_lines(sample):
    found = entries(sample("bookmarks.html"))
    assert [each for each in found if isinstance(each, SeedCandidate)] == [
        (8, "https://library.example/?a=1&b=2", "Reading / Library"),
        (11, "https://journal.example/%C3%A9t%C3%A9", "Reading / Français / Le Journal"),
        (15, "https://museum.example/", "Reading / Museum"),
        (17, "http://weather.example/", "Weather"),
    ]
    assert [each.line for each in found if isinstance(each, Skipped)] == [14]


@pytest.mark.parametrize(
    "head",
    [
        "<!-- saved from url=(0021)http://a.example/dir/ -->",
        '<base href="http://a.example/dir/">',
        '<link rel="canonical" href="http://a.example/dir/">',
    ],
)
def test_relative_links_of_a_saved_page_resolve_against_where_it_came_from(head):
    links = '<p><a href="x">X</a> <a href="#top">Top</a> <a href="http://b.example/"><b>B</b></a>'
    assert addresses(f"<html>{head}{links}") == [f"{A}dir/x", B]
    assert "relative link" in entries(links)[0].cause


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04...", "Unpack it"),
        ("a.example\nqué.example".encode("cp1252"), "line 2: the file is not UTF-8"),
        (b"a\0.\0", "not a text file"),
        (b"\n" * (MAX_LINES + 1), "The limit is"),
    ],
    ids=["zip", "cp1252", "binary", "long"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, message):
    with pytest.raises(UnreadableList, match=message):
        read_seed_list(data)


@pytest.mark.parametrize("seed", range(5))
def test_any_table_that_a_spreadsheet_writes_gives_its_address_column(seed):
    chance = random.Random(seed)
    for _ in range(40):
        hosts = [f"h{number}.example" for number in range(chance.randint(1, 8))]
        column, output = chance.randrange(3), io.StringIO()
        quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(output, delimiter=chance.choice(",;\t|"), quoting=quoting)
        rows = [["Rank", "Note"]] + [["1.5", "".join(chance.choices('ab ,;"\n|é', k=6))] for _ in hosts]
        for row, cell in list(zip(rows, ["Site", *hosts], strict=True))[chance.randrange(2) :]:
            writer.writerow([*row[:column], cell, *row[column:]])
        assert addresses(output.getvalue()) == [f"http://{host}/" for host in hosts], output.getvalue()


@pytest.mark.parametrize("seed", range(5))
def test_no_line_with_words_on_it_is_dropped_in_silence(seed):
    chance = random.Random(seed)
    pieces = [
        "a.example",
        "http://",
        "b",
        "/",
        ",",
        ",",
        ";",
        "\t",
        " ",
        "#",
        "1",
        ".",
        "@",
        ":",
        "[",
        "'",
        "é",
    ]
    for _ in range(300):
        lines = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(6)]
        worded = {number for number, line in enumerate(lines, start=1) if any(map(str.isalnum, line))}
        assert {each.line for each in entries("\n".join(lines))} >= worded, lines
