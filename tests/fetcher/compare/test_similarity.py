import random

import pytest

from fetcher.compare.changes import is_minor_change
from fetcher.compare.similarity import are_near, fingerprint, may_be_near
from fetcher.documents.formats import FORMATS
from fetcher.documents.read import read_document
from fetcher.parse.packing import pack_content, unpack_content

SITE = "http://orchard.test"


def words(seed, count):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("bcdfghklpqrvwxz", k=5)) for _ in range(count))


ARTICLE = "<h1>Pruning</h1>" + "".join(f"<p>{words(seed, 60)}</p>" for seed in range(5))
MENU = "<div>" + "".join(f"<div><a href=/m{n}>{words(n, 3)}</a></div>" for n in range(150)) + "</div>"
FOOTER = f"<div>{words('legal', 200)}</div>"


def page(body, title="Orchard"):
    return read_document(f"{SITE}/", "text/html", f"<title>{title}</title>{body}".encode(), FORMATS)


def marks(body, path="/", title="Orchard"):
    return fingerprint(SITE + path, page(body, title))


def test_stored_values_do_not_change():
    found = marks(f"<p>{' '.join(f'Élm{number} май {number}' for number in range(50))}")
    assert (found.exact, found.skeleton, found.bands, found.sketch[:8].hex()) == (
        5132839837437376802,
        -2804387988494870911,
        (4946887514277252055, -518242164950702314, 8947969220599864796),
        "fa558821b500aa84",
    )


@pytest.mark.parametrize(
    "body", ["", "<frameset><frame src=/a></frameset>", "Loading, please wait<script></script>"]
)
def test_page_that_says_nothing_has_no_fingerprint(body):
    assert marks(body) is None


def test_exact_ignores_menus_but_not_the_title():
    assert marks(f"<nav>a</nav>{ARTICLE}").exact == marks(f"<nav>b</nav>{ARTICLE}", "/b").exact
    assert marks(ARTICLE).exact != marks(ARTICLE, title="Other").exact


def test_under_bare_headings_the_sidebar_is_the_content():
    assert len({marks(f"<h1>Orchard club</h1><aside>{tree}</aside>").exact for tree in ("oak", "elm")}) == 2


@pytest.mark.parametrize("echo", ["{}", SITE + "{}", "“{}”"])
def test_soft_404s_that_echo_their_address_agree(echo):
    paths = {"/x": "/x", "/help/faq/help/": "/help/faq/help/", "/caf%C3%A9?a=1": "/café?a=1"}
    found = {marks(f"We lost {echo.format(shown)}. Sorry.", path).exact for path, shown in paths.items()}
    assert len(found) == 1


@pytest.mark.parametrize(
    "body",
    [
        "Page not found. Reference {stamp}ab",
        "We lost that page at 10:15:{stamp}",
        "The page {name} was not found",
    ],
)
def test_soft_404s_agree_despite_their_stamps_and_names(body):
    asked = {"oak": 123456, "elm": 654321}
    assert len({marks(body.format(name=name, stamp=asked[name]), f"/a/{name}/").exact for name in asked}) == 1


def test_page_named_after_its_subject_is_not_an_echo():
    assert marks("All about oak", "/oak").exact != marks("All about elm", "/elm").exact


def test_empty_calendar_pages_share_a_skeleton():
    def month(name, year, days):
        grid = "".join(f"<td>{day}" for day in range(1, days + 1))
        body = f"<h1>{name}–{year}</h1><table>{grid}</table>Nothing planned"
        return marks(body, f"/events?year={year}", f"Events {year}")

    a, b = month("March", 2024, 31), month("Février", 1999, 28)
    assert a.skeleton == b.skeleton
    assert a.exact != b.exact
    assert a.bands == ()


def test_skeleton_masks_the_page_s_own_query_values():
    a, b = (marks(f"Nothing in {colour}", f"/shop?colour={colour}") for colour in ("red", "blue"))
    assert a.skeleton == b.skeleton


def test_real_pages_have_their_own_skeletons():
    texts = [
        "Archive item17",
        "Archive item18",
        "Archive 苹果",
        "Archive 梨子",
        "x " * 70_000 + "a",
        "x " * 70_000,
    ]
    assert len({marks(text, "/archive?page=17").skeleton for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Generated on Mon, 3 March 2025 at 10:01:02", "Generated on Tue, 4 April 2026 at 11:12:13"),
        ("2025-03-03 10:01", "2026-04-04 11:12"),
        ("You are visitor number 1,041", "You are visitor number 977"),
        ("Session: 9f8e7d6c5b4a", "Session: 0a1b2c3d4e5f"),
        ("Fresh coffee delivered to your door", "Try our hosting free for thirty days"),
        ("Advertisement: buy boots today", "Advertisement: buy hats today"),
        ("", "Last updated 5 minutes ago"),
        ("12 views<p>Rendered in 0.031 s<p>Ad: boots", "13 views<p>Rendered in 0.044 s<p>Ad: hats"),
    ],
)
def test_article_with_another_passing_detail_is_near(one, other):
    a, b = page(f"{ARTICLE}<p>{one}"), page(f"{ARTICLE}<p>{other}")
    a_marks, b_marks = fingerprint(f"{SITE}/a", a), fingerprint(f"{SITE}/b", b)
    assert set(a_marks.bands) & set(b_marks.bands)
    assert may_be_near(a_marks.sketch, b_marks.sketch)
    assert are_near(a, b) and are_near(b, a)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Price: 19.99", "Price: 24.99"),
        ("Updated price $19", "Updated price $24"),
        ("Colour: red", "Colour: blue"),
        ("The Alder kettle boils water", "The Birch kettle boils water"),
        ("The request may return 404", "The request may return 200"),
        ("ISBN 978-3-16-148410-0", "ISBN 978-3-16-148411-7"),
        ("<table><td>1<td>2</table>", "<table><td>3<td>4</table>"),
        ("<table><td>yes<td>no</table>", "<table><td>no<td>yes</table>"),
        ("<table><td>Height<td>2<td>Width<td>3</table>", "<table><td>Height<td>3<td>Width<td>2</table>"),
        ("<h2>How to graft an apple</h2>", "<h2>When plums are ripe enough</h2>"),
        (words("one", 30), words("other", 30)),
    ],
)
def test_pages_that_differ_in_content_are_not_near(one, other):
    a, b = page(f"{ARTICLE}<p>{one}"), page(f"{ARTICLE}<p>{other}")
    assert not are_near(a, b) and not are_near(b, a)


@pytest.mark.parametrize("length", [3, 8, 12, 20, 60])
@pytest.mark.parametrize("top", ["", "<h1>Orchard</h1>", f"<p>{words('welcome', 20)}</p>"])
def test_short_pages_in_a_large_frame_of_divs_are_not_near(length, top):
    a, b = (page(f"{MENU}{top}<p>{words(seed, length)}</p>{FOOTER}") for seed in ("one", "other"))
    assert not are_near(a, b)


@pytest.mark.parametrize(
    "block", ["<div>{}</div>", "<div><h3>About us</h3>{}</div>", "<table><td>{}</table>"]
)
@pytest.mark.parametrize(
    "lines",
    [("Otters hold hands while asleep", "Quinces ripen in late autumn"), ("Due 3 June", "Due 4 June")],
)
def test_one_short_line_amid_a_templates_loose_prose_is_content(block, lines):
    above, below = (block.format(words(seed, 300)) for seed in ("about", "legal"))
    pages = (page(f"{above}<p>{line}</p>{below}") for line in lines)
    a, b = (unpack_content(pack_content(each), "html", each.title) for each in pages)
    assert not are_near(a, b) and not is_minor_change(a, b)


def test_other_title_is_neither_near_nor_in_the_same_band():
    assert not are_near(page(ARTICLE, "Alder"), page(ARTICLE, "Birch"))
    assert not set(marks(ARTICLE, title="Alder").bands) & set(marks(ARTICLE, title="Birch").bands)


def test_sketches_of_unrelated_pages_disagree():
    assert not may_be_near(marks(words(1, 200)).sketch, marks(words(2, 200)).sketch)


def test_any_text_gives_values_that_fit_their_columns():
    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices("ab 1.—語😀/\n", k=rng.choice([20, 400])))
        found = marks(f"<p>........{text}", rng.choice(["/", "/a", "/?a=%FF"]))
        assert all(-(2**63) <= value < 2**63 for value in (found.exact, found.skeleton, *found.bands))
        assert len(found.bands) <= 3 and len(found.sketch) <= 64
