import random
import unicodedata

import pytest

from fetcher.documents.document import Redirect
from fetcher.documents.formats import FORMATS
from fetcher.documents.read import read_document
from fetcher.outcomes import Directive

URL = "http://orchard.test/club/topic/7/"
FRENCH = "Les pommiers du verger fleurissent au printemps, et nous récoltons les fruits à la fin de l'été. "


def read(source, content_type="text/html"):
    return read_document(URL, content_type, source if isinstance(source, bytes) else source.encode(), FORMATS)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<li>oak</li><li>elm</li><b>B</b>irch", "oak\nelm\nBirch"),
        ("<table><tr><td>oak<td>elm<tr><th>ash</table>yew", "oak\nelm\nash\nyew"),
        ("oak<br>elm<div>ash</div>yew<h2>fir</h2>box", "oak\nelm\nash\nyew\nfir\nbox"),
        ("<p>oak\r\n   elm&nbsp;ash", "oak elm ash"),
        ("<pre>oak\n  elm</pre>", "oak\nelm"),
        ("<select><option>oak<option>elm</select>ash", "oak\nelm\nash"),
        ("haw&shy;thorn syca<wbr>more ma\0ple b&#1;ox", "hawthorn sycamore maple box"),
        ("oak<script>a</script><style>b</style><template>c</template><!-- d -->", "oak"),
        ("oak<p hidden>a</p><p style='color:red; DISPLAY: none'>b</p><svg><title>c</title></svg>", "oak"),
        ("<body style='display:none'>oak <span hidden=until-found>elm</span>", "oak elm"),
        ("oak<noscript>Please enable JavaScript</noscript><noscript><p>elm</noscript>", "oak\nelm"),
        ("<nav>menu<main>oak</main>", "menu\noak"),
    ],
)
def test_text_is_what_a_visitor_sees(source, text):
    assert read(source).text == text


def test_menus_and_footers_are_kept_apart():
    page = read(
        "<nav><h2>Menu</h2><p hidden>no</nav><h1>Oak</h1>tree<aside>tip</aside>"
        "<div role='Navigation'>up</div><div hidden><nav>no</nav></div><footer><nav>end</nav></footer>"
    )
    assert (page.text, page.headings, page.boilerplate) == ("Oak\ntree", "Oak", "Menu\ntip\nup\nend")


def test_title_and_description_are_clean_and_bounded():
    page = read(f"<title> Har\0vest\n{'x' * 2000}</title><META NAME=Description CONTENT='{'y' * 2000}'>")
    assert page.title.startswith("Harvest x")
    assert len(page.title) == len(page.description) == 1000


def test_first_heading_stands_in_for_a_missing_title():
    assert read("<svg><title>icon</title></svg><h1>Oak</h1>").title == "Oak"


@pytest.mark.parametrize(
    ("declared", "codec", "word"),
    [("windows-1251", "cp1251", "яблоня"), ("gb2312", "gbk", "朱镕基"), ("iso-8859-1", "cp1252", "cœur")],
)
def test_charset_is_taken_from_the_page(declared, codec, word):
    assert read(f'<meta charset="{declared}"><p>{word}'.encode(codec)).text == word


def test_self_closed_script_in_xhtml_does_not_swallow_the_page():
    source = '<html><head><title/><script src="a.js"/></head><body>oak</body></html>'
    assert read(source, "application/xhtml+xml").text == "oak"


@pytest.mark.parametrize(
    ("source", "directives"),
    [
        ('<!-- <meta name="robots" content="noindex"> -->', 0),
        ('<META NAME="ROBOTS" CONTENT="NOINDEX">', Directive.NOINDEX),
        ('<meta name="otherbot" content="noindex"><meta name=CrawladminBot content=nofollow>', 2),
    ],
)
def test_robots_meta_tags_are_read(source, directives):
    assert read(source).directives == directives


def test_prompt_refresh_is_a_redirect():
    page = read('<META HTTP-EQUIV=Refresh CONTENT="0; URL=/one">')
    assert page.refresh == Redirect("http://orchard.test/one", permanent=True)


@pytest.mark.parametrize(
    "source",
    [
        '<meta http-equiv=refresh content="60; url=/one">',
        '<noscript><meta http-equiv=refresh content="0; url=/one"></noscript>',
    ],
)
def test_slow_or_noscript_refresh_is_a_link(source):
    page = read(source)
    assert (page.refresh, page.links.targets) == (None, ["http://orchard.test/one"])


def test_canonical_may_be_the_page_itself():
    assert read('<link rel="Canonical" href="./">').canonical == URL


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        ("<div id=app></div><script src=a.js></script>", True),
        ("<nav>Home</nav><p>Loading…</p><script src=a.js></script>", True),
        ("<p>You need to enable JavaScript to run this app.</p><script>a</script>", True),
        ("<body><noscript><iframe src=/tag></iframe></noscript><script>a</script>", True),
        ("<p>JavaScript is a language.</p><script>a</script>", False),
        ("<div id=app></div>", False),
        ("<script>a</script><frameset><frame src=/a></frameset>", False),
    ],
)
def test_empty_page_with_scripts_needs_javascript(source, needed):
    assert read(source).needs_javascript is needed


@pytest.mark.parametrize(
    ("source", "language"),
    [
        (f"<html lang=en><p>{FRENCH * 2}", "fr"),
        ("<p>果樹園のりんごの木は春に花を咲かせ、夏の終わりに実を収穫します。", "ja"),
        ("<html lang=DE-at><p>Hallo", "de"),
        ("<p>Hallo", ""),
        ("<p>" + "1234567890" * 20, ""),
    ],
)
def test_language_comes_from_the_text_unless_that_is_short(source, language):
    assert read(source).language == language


def test_any_tag_soup_gives_clean_text_and_whole_links():
    tags = "a nav p table td svg title select pre h1 script frameset noscript object template main b iframe"
    pieces = [form.format(tag) for tag in tags.split() for form in ("<{}>", "</{}>", "<{} hidden>")]
    pieces += ["<a href=x>", "<a href=/y rel=nofollow>", "<frame src=f>", "<embed src=e>", "<object data=o>"]
    pieces += ["oak", " ", "\n", "\0", "\0r", "&#0;b", "&#xD800;", "&#x85;", "\x1b", "\xad", "é"] * 3
    rng = random.Random(1)
    for _ in range(2000):
        page = read("".join(rng.choices(pieces, k=30)))
        links = page.links
        assert len(set(links.targets)) == len(links.kinds) == len(links.anchors) == len(links.contexts)
        texts = [page.title, page.text, page.boilerplate, page.headings, *links.anchors, *links.contexts]
        for line in (line for text in texts if text for line in text.split("\n")):
            assert line and line == " ".join(line.split())
            assert not any(unicodedata.category(character)[0] == "C" for character in line)
