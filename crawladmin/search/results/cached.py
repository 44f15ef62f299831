"""The cached copy of a page, as sanitized HTML: no script, no style of its own, and nothing to load."""

from html import escape

import nh3
from bs4 import BeautifulSoup, Tag
from selectolax.lexbor import LexborHTMLParser

from crawladmin.crawls.models import Page
from crawladmin.search.results.highlighting import Highlighter
from crawladmin.search.results.pages import VisiblePage
from fetcher import urls
from fetcher.documents.text import decode
from fetcher.parse import packing

# Tree work is slow, so a larger or more tangled page is shown as its text.
MAX_TAGS = 30_000
MAX_TEXT = 1_000_000
_TAGS = (nh3.ALLOWED_TAGS - {"area", "map", "mark"}) | {"main", "section", "tfoot", "address"}
_ATTRIBUTES = {
    "*": {"id", "lang", "dir"},
    "a": {"href"},
    "img": {"alt"},
    **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
}
_UNSEEN = {"script", "style", "title", "template", "iframe", "noframes", "noembed", "textarea", "svg"}


def cached_copy(page: VisiblePage, highlighter: Highlighter) -> str:
    markup = _stored_markup(page)
    clean = nh3.clean(markup, _TAGS, _UNSEEN, _ATTRIBUTES) or _paragraphs(page.document.text)
    soup, base = BeautifulSoup(clean, "html.parser"), _base_of(markup, page.url)
    for image in soup.select("img"):
        image.replace_with(f"[{image['alt']}]" if image.get("alt") else "")
    for link in soup.select("a[href]"):
        _make_absolute(link, base)
    for text in [each for each in soup.find_all(string=True) if highlighter.occurs_in(each)]:
        pieces = highlighter.mark(str(text))
        text.replace_with(
            *(soup.new_tag("mark", string=each.text) if each.is_match else each.text for each in pieces)
        )
    return str(soup)


def _stored_markup(page: VisiblePage) -> str:
    stored = Page.objects.filter(pk=page.url_id, format="html", has_frames=False)
    for content_type, packed in stored.values_list("content_type", "body"):
        if (body := packing.unpack_body(bytes(packed))).count(b"<") <= 2 * MAX_TAGS:
            return decode(content_type, body)
    return ""


def _base_of(markup: str, url: str) -> str:
    base = LexborHTMLParser(markup).css_first("base[href]")
    return (base and urls.normalize(base.attributes["href"] or "", url)) or url


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in text[:MAX_TEXT].split("\n", MAX_TAGS))


def _make_absolute(link: Tag, base: str) -> None:
    href = str(link["href"])
    if href.startswith("#"):
        return
    if target := urls.normalize(href, base):
        link["href"] = target
    else:
        del link["href"]
