"""What every format is read into."""

from dataclasses import dataclass, field
from enum import StrEnum

from fetcher.outcomes import NO_DIRECTIVES, Directive


class LinkKind(StrEnum):
    """The values are stored."""

    LINK = "a"
    NOFOLLOW = "n"
    FRAME = "f"
    LISTED = "l"  # an entry of a sitemap
    FEED = "r"  # a feed that the page announces


@dataclass(frozen=True, slots=True)
class Links:
    """Columns of equal length, since an object for each link would cost more than the parse."""

    targets: list[str] = field(default_factory=list)
    kinds: str = ""  # one LinkKind value for each target
    anchors: list[str] = field(default_factory=list)
    contexts: list[str] = field(default_factory=list)  # the words around each link
    dates: list[str] = field(default_factory=list)  # a sitemap's lastmod values; no column if it has none


@dataclass(frozen=True, slots=True)
class Redirect:
    target: str
    permanent: bool


@dataclass(frozen=True, slots=True)
class Document:
    format: str  # html, text, pdf, docx, pptx, xlsx, epub, sitemap or feed
    title: str = ""
    text: str = ""  # visible text less menus and footers, one block on each line
    boilerplate: str = ""  # the menus and footers
    headings: str = ""  # one on each line; they are in `text` too
    description: str = ""
    language: str = ""  # ISO 639-1, or empty when unknown
    links: Links = field(default_factory=Links)
    directives: Directive = NO_DIRECTIVES  # from robots meta tags
    canonical: str = ""
    refresh: Redirect | None = None
    needs_javascript: bool = False
    loose_text: str = ""  # the long lines of `text` that no paragraph holds, which may be a template's


class UnreadableDocument(Exception):
    """The bytes are not what their type says. The message is shown to the operator."""


class UnsupportedDocument(Exception):
    """The bytes are of a format that is not read or not wanted. The message is shown to the operator."""
