"""A stored page as HTML that can do nothing: no script, no style of its own, and nothing to load."""

from html import escape

import nh3
from bs4 import BeautifulSoup, Tag

from crawladmin.crawls import sql
from crawladmin.search.highlighting import Highlighter
from crawladmin.search.results import Listing
from fetcher import packing, urls
from fetcher.documents.text import decode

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


def cached_copy(listing: Listing, highlighter: Highlighter) -> str:
    soup = BeautifulSoup(_clean_markup(listing) or _paragraphs(listing.document.text), "html.parser")
    for image in soup.select("img"):
        image.replace_with(f"[{image['alt']}]" if image.get("alt") else "")
    for link in soup.select("a[href]"):
        _make_absolute(link, listing.url)
    for text in [each for each in soup.find_all(string=True) if highlighter.occurs_in(each)]:
        pieces = highlighter.mark(str(text))
        text.replace_with(
            *(soup.new_tag("mark", string=each.text) if each.is_match else each.text for each in pieces)
        )
    return str(soup)


def _clean_markup(listing: Listing) -> str:
    statement = (
        "SELECT content_type, body FROM crawls_page WHERE url_id = %s AND format = 'html' AND NOT has_frames"
    )
    for content_type, packed in sql.rows(statement, listing.url_id):
        if (body := packing.unpack_body(bytes(packed))).count(b"<") <= 2 * MAX_TAGS:
            return nh3.clean(decode(content_type, body), _TAGS, _UNSEEN, _ATTRIBUTES)
    return ""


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
