"""Extracts text, links and metadata from HTML, with an HTML5 parser."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from fetcher.documents.directives import parse_directives, split_refresh, timed_redirect
from fetcher.documents.document import Document, LinkKind, Redirect
from fetcher.documents.language import detect_language
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import MAX_DESCRIPTION, MAX_TITLE, decode, one_line, tidy_lines
from fetcher.documents.visible_text import (
    Elements,
    VisibleText,
    ancestors,
    extract_text,
    index_elements,
    is_script_notice,
)
from fetcher.identity import ROBOTS_TOKEN
from fetcher.urls import normalize

_ADDRESS_ATTRIBUTES = {"a": "href", "area": "href", "object": "data"}
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_NOFOLLOW = re.compile(r"\bnofollow\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\W*((loading|please wait)\W*)*", re.IGNORECASE)
_ASKS_FOR_SCRIPTS = re.compile(
    r"enabl|disabl|requir|need|turn|support|a[ck]tiv|habilit|включ|有効|启用", re.I
)
# In XHTML these close themselves. To an HTML parser they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|a)(\s[^<>]*)?/>")

_LINK, _FRAME = LinkKind.LINK.value, LinkKind.FRAME.value
_Link = tuple[LexborNode, str, str]  # element, target and kind


def read_html(url: str, content_type: str, body: bytes) -> Document:
    source = decode(content_type, body)
    if "xml" in content_type:
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    assert tree.root is not None
    elements, candidates = index_elements(tree.root)
    base = _base(url, elements)
    collector = LinkCollector(url, base)
    metas = _metas(elements)
    title = _title(elements) or _first(metas, "og:title")
    links = _resolve(candidates, collector)
    visible = extract_text(tree, elements, [node for node, _, _ in links])
    _collect(links, visible, collector)
    canonical = _read_link_tags(elements, base, collector)
    refresh = _read_refresh(elements, collector) if "refresh" in metas else None
    text, headings = tidy_lines(visible.text), tidy_lines(visible.headings)
    has_frames = any(kind == _FRAME and not _is_inside(node, "noscript") for node, _, kind in links)
    return Document(
        "html",
        title=one_line(title or headings.partition("\n")[0], MAX_TITLE),
        text=text,
        boilerplate=tidy_lines(visible.boilerplate),
        headings=headings,
        loose_text=tidy_lines(visible.loose_text),
        description=one_line(_first(metas, "description", "og:description"), MAX_DESCRIPTION),
        language=detect_language(text, tree.root.attributes.get("lang") or _first(metas, "content-language")),
        links=collector.links(),
        directives=parse_directives(metas["robots"] + metas[ROBOTS_TOKEN.lower()]),
        canonical=canonical,
        refresh=refresh,
        needs_javascript=not refresh and not has_frames and _is_app_shell(text) and _has_scripts(elements),
    )


def _base(url: str, elements: Elements) -> str:
    for node in elements["base"]:
        if href := node.attributes.get("href"):
            return normalize(href, url) or url
    return url


def _metas(elements: Elements) -> dict[str, list[str]]:
    metas = defaultdict(list)
    for node in elements["meta"]:
        attributes = node.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
        if name and (content := attributes.get("content")):
            metas[name.strip().lower()].append(content)
    return metas


def _first(metas: dict[str, list[str]], *names: str) -> str:
    return next((content for name in names for content in metas[name]), "")


def _title(elements: Elements) -> str:
    return next((node.text().strip() for node in elements["title"] if not _is_inside(node, "svg")), "")


def _resolve(candidates: list[tuple[LexborNode, str]], collector: LinkCollector) -> list[_Link]:
    links: list[_Link] = []
    for node, tag in candidates:
        attributes = node.attributes
        href = attributes.get(_ADDRESS_ATTRIBUTES.get(tag, "src"))
        if not href or not (target := collector.resolve(href)):
            continue
        if tag in ("frame", "iframe"):
            links.append((node, target, _FRAME))
        elif (rel := attributes.get("rel")) and _NOFOLLOW.search(rel):
            links.append((node, target, LinkKind.NOFOLLOW))
        else:
            links.append((node, target, _LINK))
    return links


def _collect(links: list[_Link], visible: VisibleText, collector: LinkCollector) -> None:
    words, add = visible.link_words, collector.add_target
    for index, (node, target, kind) in enumerate(links):
        anchor, context = words[index]
        add(target, kind, anchor.strip() or _label(node), context)


def _label(link: LexborNode) -> str:
    """Returns the alt text, ARIA label or title of a link that has no anchor text."""
    attributes = link.attributes
    image_texts = " ".join(node.attributes.get("alt") or "" for node in link.traverse()).strip()
    return image_texts or attributes.get("aria-label") or attributes.get("title") or ""


def _read_link_tags(elements: Elements, base: str, collector: LinkCollector) -> str:
    """Collects feeds, and returns the canonical address."""
    canonical = ""
    for node in elements["link"]:
        attributes = node.attrs
        href, relations = attributes.get("href"), (attributes.get("rel") or "").lower().split()
        if not href:
            continue
        if "canonical" in relations:
            canonical = canonical or normalize(href, base) or ""
        elif "alternate" in relations and (attributes.get("type") or "").lower().startswith(_FEED_TYPES):
            collector.add(href, LinkKind.FEED, attributes.get("title") or "")
    return canonical


def _read_refresh(elements: Elements, collector: LinkCollector) -> Redirect | None:
    """Returns the first refresh that is a redirect. Those before it are collected as links."""
    for node in elements["meta"]:
        attributes = node.attributes
        if (attributes.get("http-equiv") or "").strip().lower() != "refresh":
            continue
        seconds, href = split_refresh(attributes.get("content") or "")
        target = collector.resolve(href) if href else None
        if target is None:
            continue
        if not _is_inside(node, "noscript") and (redirect := timed_redirect(seconds, target)):
            return redirect
        collector.add(target)
    return None


def _is_app_shell(text: str) -> bool:
    if is_script_notice(text):
        return bool(_ASKS_FOR_SCRIPTS.search(text))
    return len(text) < 40 and bool(_PLACEHOLDER.fullmatch(text))


def _has_scripts(elements: Elements) -> bool:
    return any("json" not in (node.attributes.get("type") or "") for node in elements["script"])


def _is_inside(node: LexborNode, tag: str) -> bool:
    return any(ancestor.tag == tag for ancestor in ancestors(node))
