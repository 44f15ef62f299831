"""Seeds in HTML: a browser's exported bookmarks, or a saved page of links."""

import re
from collections.abc import Iterator
from itertools import islice

from bs4 import BeautifulSoup, NavigableString, SoupStrainer, Tag

from crawladmin.exchange.importing.candidates import Entry, SeedList, Skipped, UnreadableList, entry_for
from fetcher import urls

MAX_LINKS = 200_000
_MAX_FOLDER_DEPTH = 10
_LINK = re.compile(r"<a\s", re.IGNORECASE)
_BOOKMARKS = re.compile(r"<!doctype\s+netscape-bookmark", re.IGNORECASE)
# Browsers never close these in a bookmarks file, so each would nest in the one before.
_UNCLOSED = re.compile(r"</?(?:dt|dd|p)>", re.IGNORECASE)
_SAVED_FROM = re.compile(r"<!--\s*saved from url=\(\d+\)(\S+)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


def has_links(html: str) -> bool:
    return _LINK.search(html) is not None


def read_links(html: str) -> SeedList:
    if len(_LINK.findall(html)) > MAX_LINKS:
        raise UnreadableList(f"The limit is {MAX_LINKS:,} links in one HTML file.")
    is_bookmarks = _BOOKMARKS.search(html, 0, 2000) is not None
    wanted = ["a", "h3", "dl"] if is_bookmarks else ["a", "area", "base", "link"]
    # Of Beautiful Soup's parsers only this one both gives line numbers and has no limit on depth.
    soup = BeautifulSoup(_UNCLOSED.sub("", html), "html.parser", parse_only=SoupStrainer(wanted))
    form = "a bookmarks file" if is_bookmarks else "a page of links"
    return SeedList(form, _entries(soup, None if is_bookmarks else _base_of(soup, html)))


def _entries(soup: BeautifulSoup, base: str | None) -> Iterator[Entry]:
    folders: dict[int, list[str]] = {}  # by the identity of each list
    heading: list[str] = []
    for tag in soup.find_all(["a", "area", "h3", "dl"]):
        around = folders.get(id(tag.parent), [])
        if tag.name == "h3":
            heading = [_text_of(tag)]
        elif tag.name == "dl":
            folders[id(tag)], heading = (around + heading)[-_MAX_FOLDER_DEPTH:], []
        elif tag.has_attr("href"):
            label = " / ".join(filter(None, [*around, _text_of(tag)]))
            yield _entry(tag.sourceline or 1, str(tag["href"]).strip(), label, base)


def _entry(line: int, href: str, label: str, base: str | None) -> Entry:
    if not href or href.startswith("#"):
        return Skipped(line, href or label, "a link within the page")
    if _SCHEME.match(href):
        return entry_for(line, f"https:{href}" if href.startswith("//") else href, label, href)
    if base is None:
        return Skipped(line, href, "a relative link, and the file does not say where it was saved from")
    return entry_for(line, urls.normalize(href, base) or href, label, href)


def _base_of(soup: BeautifulSoup, html: str) -> str | None:
    saved_from = _SAVED_FROM.search(html, 0, 5000)
    page = urls.normalize(saved_from[1] if saved_from else _href(soup.find("link", rel="canonical")))
    return urls.normalize(_href(soup.find("base", href=True)), page)


def _href(tag: object) -> str:
    return str(tag.get("href", "")) if isinstance(tag, Tag) else ""


def _text_of(tag: Tag) -> str:
    """Returns the start of a tag's text, up to the next link: an unclosed link holds the whole page."""
    pieces, inside = [], {id(tag)}
    for element in islice(tag.next_elements, 30):
        if id(element.parent) not in inside or (isinstance(element, Tag) and element.name == "a"):
            break
        inside.add(id(element))
        if type(element) is NavigableString:
            pieces.append(str(element))
    return " ".join("".join(pieces).split())
