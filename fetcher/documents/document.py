"""Document: the text, links and directives that are extracted from a file of any format."""

from dataclasses import KW_ONLY, dataclass, field, fields
from enum import StrEnum
from typing import Annotated, NamedTuple, get_args, get_origin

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


class TextField(NamedTuple):
    """Where one of a Document's texts goes. Texts that name the same destination are joined in order."""

    indexed_in: tuple[str, ...] = ()  # fields of the page index
    exported_in: str = ""  # a column of the page export
    has_column: bool = False  # stored in a column of its own, and not in the page's packed content


@dataclass(frozen=True, slots=True)
class Document:
    format: str  # one of `formats.FORMATS`, sitemap or feed
    title: Annotated[str, TextField(("body", "title"), "title", has_column=True)] = ""
    _: KW_ONLY
    description: Annotated[str, TextField(("body",), "description")] = ""
    text: Annotated[str, TextField(("body",), "text")] = ""  # less menus and footers; a block on each line
    boilerplate: Annotated[str, TextField(("menus",), "text")] = ""  # the menus and footers
    headings: Annotated[str, TextField(("headings",))] = ""  # one on each line; they are in `text` too
    loose_text: Annotated[str, TextField()] = ""  # long lines of `text` outside paragraphs: maybe a template
    language: str = ""  # ISO 639-1, or empty when unknown
    links: Links = field(default_factory=Links)
    directives: Directive = NO_DIRECTIVES  # from robots meta tags
    canonical: str = ""
    refresh: Redirect | None = None
    needs_javascript: bool = False


# Storage, the page index and the export all follow this, so a new text is declared once, in Document.
TEXT_FIELDS: dict[str, TextField] = {
    each.name: get_args(each.type)[1] for each in fields(Document) if get_origin(each.type) is Annotated
}


class UnreadableDocument(Exception):
    """The bytes are not what their type says. Its argument is the reason."""


class UnsupportedDocument(Exception):
    """The bytes are of a format that is not read or not wanted. Its argument is the reason."""
