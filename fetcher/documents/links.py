"""Resolves a document's links, and keeps one entry for each target."""

import re
from functools import lru_cache

from fetcher.documents.document import LinkKind, Links
from fetcher.documents.text import one_line
from fetcher.urls import PLAIN_PATH, normalize, split

MAX_LINKS = 100_000
MAX_ANCHOR = 300
# Above the limit on URLs, so that a long link is refused with a reason and not silently dropped.
MAX_HREF = 16_384
_CONTEXT_WORDS = 10
_CONTEXT_WINDOW = 120  # characters on each side, for scripts without spaces

_LONGEST_CACHED = 300
_PADDING = "".join(map(chr, range(0x21)))
_PRECEDENCE = LinkKind.FEED + LinkKind.LINK + LinkKind.LISTED + LinkKind.FRAME + LinkKind.NOFOLLOW
_ROOTED = re.compile(PLAIN_PATH)
_WRITTEN_URL = re.compile(r"https?://[^\s<>\"“”]+", re.IGNORECASE)

_normalize_cached = lru_cache(maxsize=20_000)(normalize)


class LinkCollector:
    def __init__(self, url: str, base: str = "") -> None:
        self._url = url
        self._base = base or url
        self._origin = split(self._base).origin
        self._folder = self._base.partition("?")[0].rpartition("/")[0] + "/"
        self._entries: dict[str, tuple[str, str, str]] = {}

    def resolve(self, href: str) -> str | None:
        """Returns the link's absolute URL, or None when that is the document itself or not on the web."""
        if len(href) <= _LONGEST_CACHED and _ROOTED.fullmatch(href):
            target: str | None = self._origin + href
            return None if target == self._url else target
        # After a space the # stays, or that space would be trimmed too.
        href, mark, _ = href.strip(_PADDING).partition("#")
        if href and href[-1] <= " ":
            href += mark
        # Joining here lets pages share cache entries, and spares most links a full parse.
        if not href:
            target = self._base
        elif len(href) > _LONGEST_CACHED:
            target = normalize(href, self._base) if len(href) <= MAX_HREF else None
        elif href.startswith(("http://", "https://")):
            target = _normalize_cached(href)
        elif href[0] == "/" and href[1:2].isalnum():
            target = _normalize_cached(self._origin + href)
        elif href[0] not in "/\\?" and ":" not in href:
            target = _normalize_cached(self._folder + href)
        else:
            target = normalize(href, self._base)
        return None if target == self._url else target

    def add(self, href: str, kind: str = LinkKind.LINK, anchor: str = "", context: str = "") -> None:
        if target := self.resolve(href):
            self.add_target(target, kind, anchor, context)

    def add_target(self, target: str, kind: str, anchor: str, context: str) -> None:
        """Adds a resolved link, merging it with any earlier link to the same target."""
        anchor = one_line(anchor, MAX_ANCHOR)
        known = self._entries.get(target)
        if known is None:
            if len(self._entries) < MAX_LINKS:
                self._entries[target] = kind, anchor, context
            return
        known_kind, known_anchor, known_context = known
        if kind != known_kind:
            # The words of a nofollow link must not count for its target.
            if kind == LinkKind.NOFOLLOW:
                return
            if known_kind == LinkKind.NOFOLLOW:
                known_anchor = known_context = ""
            kind = min(kind, known_kind, key=_PRECEDENCE.index)
        if f" {anchor} " not in f" {known_anchor} ":
            known_anchor = f"{known_anchor} {anchor}"[:MAX_ANCHOR].strip()
        self._entries[target] = kind, known_anchor, known_context or context

    def add_in_line(self, href: str, anchor: str, line: str) -> None:
        start = line.find(anchor)
        self.add(href, anchor=anchor, context=words_around(line, start, start + len(anchor)))

    def add_written_urls(self, text: str) -> None:
        """Adds the addresses that are spelled out in a text."""
        for match in _WRITTEN_URL.finditer(text):
            href = match[0].rstrip(".,;:!?'’]}*")
            if href.count(")") > href.count("("):
                href = href.rpartition(")")[0]
            self.add(href, context=words_around(text, *match.span()))

    def links(self) -> Links:
        if not self._entries:
            return Links()
        kinds, anchors, contexts = zip(*self._entries.values(), strict=True)
        return Links(list(self._entries), "".join(kinds), list(anchors), list(contexts))


def words_around(text: str, start: int, end: int) -> str:
    """Returns the words on each side of a span, within its line."""
    before = text[start - _CONTEXT_WINDOW if start > _CONTEXT_WINDOW else 0 : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT_WINDOW].partition("\n")[0]
    if not before and not after:
        return ""
    words = " ".join(before.split()[-_CONTEXT_WORDS:] + after.split()[:_CONTEXT_WORDS])
    return words if words.isprintable() else one_line(words)
