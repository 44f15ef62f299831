"""Extracts the text that a browser would show from an HTML tree, with boilerplate and anchor texts apart.

Walking every text node in Python would cost more than all the rest. Instead marks are put into the tree,
the parser joins all its text at once, and that string is cut at the marks. Each mark starts with NUL,
which the HTML parser never lets into text.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.documents.links import words_around

_BREAK = "\0b"
_PARAGRAPH = "\0p"
_LINK_START = "\0<"
_LINK_END = "\0>"
_REGION = "\0r"  # followed by a region's letter, or by _CLOSE
_HIDDEN, _BOILERPLATE, _HEADING, _PREFORMATTED, _CLOSE = "hbtp)"

_BLOCK_TAGS = (
    "address article blockquote button caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure form header hgroup legend li main menu ol p pre search section select summary table textarea ul"
)
_PARAGRAPH_TAGS = frozenset({"p", "li", "dd", "blockquote", "article", "main"})
_LOOSE_LINE = re.compile(rf"\n(?!{_PARAGRAPH})[^\n]{{60,}}")
# Whatever follows one of these makes its own break.
_BREAK_TAGS = "br hr td th option optgroup input"
_REGION_TAGS = {
    _HIDDEN: "script style title desc metadata iframe noembed noframes audio video canvas datalist rp rt "
    "annotation annotation-xml",
    _BOILERPLATE: "nav footer aside",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _PREFORMATTED: "xmp listing plaintext",
}
_LINK_TAGS = "a area embed object frame iframe"
_BOILERPLATE_ROLES = frozenset({"navigation", "contentinfo", "complementary"})
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_LONGEST_SCRIPT_NOTICE = 300

_BLOCKS, _BREAKS, _LINKS = _BLOCK_TAGS.split(), _BREAK_TAGS.split(), frozenset(_LINK_TAGS.split())
_REGIONS = {tag: region for region, tags in _REGION_TAGS.items() for tag in tags.split()}

# The commonest elements mean nothing here, and a tag's number is cheaper to get than its name.
_INLINE_IDS = frozenset(
    node.tag_id for node in LexborHTMLParser("<span><code><em><strong><b><i><img>").css("body *")
)

Elements = dict[str | None, list[LexborNode]]


@dataclass(frozen=True, slots=True)
class VisibleText:
    """Not yet tidied: blocks are on their own lines, with the source's spacing."""

    text: str
    boilerplate: str
    headings: str
    loose_text: str
    link_words: dict[int, tuple[str, str]]  # anchor and context, by the link's place in the list given


@dataclass(slots=True)
class _Flow:
    parts: list[str] = field(default_factory=list)
    links: list[int] = field(default_factory=list)


def index_elements(root: LexborNode) -> tuple[Elements, list[tuple[LexborNode, str]]]:
    """Returns the elements by tag, and those that can be links with their tags, in document order."""
    elements: Elements = defaultdict(list)
    links = []
    for node in root.traverse():
        if node.tag_id not in _INLINE_IDS:
            tag = node.tag or ""
            elements[tag].append(node)
            if tag in _LINKS:
                links.append((node, tag))
    return elements, links


def is_script_notice(text: str) -> bool:
    return len(text) < _LONGEST_SCRIPT_NOTICE and "javascript" in text.lower()


def extract_text(tree: LexborHTMLParser, elements: Elements, links: list[LexborNode]) -> VisibleText:
    """Leaves marks in the tree. The links must be in document order."""
    # A later mark lands closer to its element, so a hidden link's marks lie inside its region's.
    regions = _regions(tree, elements)
    _mark_blocks(elements)
    for node, region in regions:
        edge = "" if region == _HIDDEN else _BREAK
        node.insert_before(f"{edge}{_REGION}{region}")
        node.insert_after(f"{edge}{_REGION}{_CLOSE}{edge}")
    start, end = _LINK_START.encode(), _LINK_END.encode()
    for node in links:
        node.insert_before(start)
        node.insert_after(end)
    assert tree.root is not None
    return _cut(tree.root.text())


def _mark_blocks(elements: Elements) -> None:
    mark, paragraph_mark = _BREAK.encode(), (_BREAK + _PARAGRAPH).encode()
    for tag in _BLOCKS:
        opening = paragraph_mark if tag in _PARAGRAPH_TAGS else mark
        for node in elements.get(tag, ()):
            node.insert_before(opening)
            node.insert_after(mark)
    for tag in _BREAKS:
        for node in elements.get(tag, ()):
            node.insert_before(mark)


def _regions(tree: LexborHTMLParser, elements: Elements) -> list[tuple[LexborNode, str]]:
    regions = [(node, region) for tag, region in _REGIONS.items() for node in elements.get(tag, ())]
    regions += [(node, _PREFORMATTED) for node in elements.get("pre", ()) if "\n" in node.text()]
    for node in elements.get("noscript", ()):
        if is_script_notice(node.text(strip=True)):
            regions.append((node, _HIDDEN))
    for node in tree.css("[hidden], [style], [role]"):
        # A page that hides its whole body shows it again from a script.
        if node.tag not in ("html", "body") and (region := _region_by_attribute(node.attributes)):
            regions.append((node, region))
    # An unclosed menu swallows the rest of the page.
    around_main = {node.mem_id for main in elements["main"][:1] for node in ancestors(main)}
    return [pair for pair in regions if pair[1] != _BOILERPLATE or pair[0].mem_id not in around_main]


def _region_by_attribute(attributes: dict[str, str | None]) -> str | None:
    if attributes.get("hidden", "until-found") != "until-found":
        return _HIDDEN
    if _HIDING_STYLE.search(attributes.get("style") or ""):
        return _HIDDEN
    roles = (attributes.get("role") or "").lower().split()
    return None if _BOILERPLATE_ROLES.isdisjoint(roles) else _BOILERPLATE


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None:
        yield parent
        node = parent


def _cut(marked: str) -> VisibleText:
    main, boilerplate, hidden = _Flow(), _Flow(), _Flow()
    headings, loose = [], []
    stack = ["", ""]  # at each depth, the letters of the regions that are open
    link_count = 0
    for part in f"{_CLOSE}{marked}".split(_REGION):
        if part[0] == _CLOSE:
            stack.pop()
        else:
            stack.append(stack[-1] if part[0] in stack[-1] else stack[-1] + part[0])
        inside = stack[-1]
        flow = hidden if _HIDDEN in inside else boilerplate if _BOILERPLATE in inside else main
        count = part.count(_LINK_START)
        if flow is hidden and not count:
            continue
        part = part[1:].replace("\n", _BREAK if _PREFORMATTED in inside else " ").replace(_BREAK, "\n")
        if flow is main and _PREFORMATTED not in inside:
            loose += _LOOSE_LINE.findall(part)
        part = part.replace(_PARAGRAPH, "")
        flow.parts.append(part)
        if count:
            flow.links.extend(range(link_count, link_count + count))
            link_count += count
        if flow is main and _HEADING in inside:
            headings.append(part)
    words: dict[int, tuple[str, str]] = {}
    _read_menus(hidden, words)
    text, menus = _read_flow(main, words), _read_menus(boilerplate, words)
    return VisibleText(text, menus, _unmarked("".join(headings)), _unmarked("".join(loose)), words)


def _read_menus(flow: _Flow, link_words: dict[int, tuple[str, str]]) -> str:
    """Like `_read_flow`, but records no context, since a menu's link has only the next entry beside it."""
    gap, *pieces = "".join(flow.parts).split(_LINK_START)
    link_words.update(zip(flow.links, [(piece.partition(_LINK_END)[0], "") for piece in pieces], strict=True))
    return (gap + "".join(pieces)).replace(_LINK_END, "")


def _read_flow(flow: _Flow, link_words: dict[int, tuple[str, str]]) -> str:
    """Returns the flow's text, and adds the anchor and context of each of its links to `link_words`."""
    marked = "".join(flow.parts)
    gap, *pieces = marked.split(_LINK_START)
    text = (gap + "".join(pieces)).replace(_LINK_END, "")
    gap = gap.replace(_LINK_END, "")
    start = len(gap)
    for index, piece in zip(flow.links, pieces, strict=True):
        anchor, _, rest = piece.partition(_LINK_END)
        end = start + len(anchor)
        # A link alone in its block, such as "Read more", is about the text before it.
        context = words_around(text, start, end) or _last_words(gap)
        link_words[index] = anchor, context
        gap = rest.replace(_LINK_END, "")
        start = end + len(gap)
    return text


def _last_words(text: str) -> str:
    text = text.rstrip()
    return text and words_around(text, len(text), len(text))


def _unmarked(text: str) -> str:
    return text.replace(_LINK_START, "").replace(_LINK_END, "")
