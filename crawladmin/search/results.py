"""What a result shows. It is read from the database, which has the last word on whether it may be shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from crawladmin.crawls import stored_pages
from crawladmin.db import sql
from crawladmin.search.candidates import Candidate
from crawladmin.search.highlighting import Highlighter, Marked, plain
from crawladmin.search.schema import key_of
from crawladmin.search.visibility import Visibility
from fetcher.documents.document import Document
from fetcher.outcomes import Directive, Outcome

_ROWS = "SELECT id, crawl_id, url, outcome, directives, restriction FROM crawls_url WHERE id IN ({})"
_FILE = "file"


@dataclass(frozen=True, slots=True)
class Listing:
    """A page or file that the asker may see, as corrected by the operator."""

    crawl_id: int
    url_id: int
    url: str
    document: Document
    directives: Directive
    has_own_description: bool

    @property
    def is_file(self) -> bool:
        return self.document.format == _FILE

    @property
    def title(self) -> str:
        return self.document.title or self.url

    @property
    def is_quotable(self) -> bool:
        return Directive.NOSNIPPET not in self.directives

    @property
    def has_cached_copy(self) -> bool:
        return not self.is_file and Directive.NOARCHIVE not in self.directives

    def without_text(self) -> Listing:
        return replace(self, document=replace(self.document, text="", boilerplate="", headings=""))


@dataclass(frozen=True, slots=True)
class Result:
    listing: Listing
    position: int  # from 1
    title: Marked
    snippet: Marked
    signals: dict[str, float]

    def as_dict(self, *, why: bool) -> dict[str, object]:
        return {
            "url": self.listing.url,
            "title": plain(self.title),
            "snippet": plain(self.snippet),
            **({"linked_file": True} if self.listing.is_file else {}),
            **({"why": {name: round(value, 4) for name, value in self.signals.items()}} if why else {}),
        }


def listings_of(url_ids: Sequence[int], visibility: Visibility) -> dict[int, Listing]:
    documents = stored_pages.documents_of(url_ids, withheld=visibility.withheld)
    found = {}
    for pk, crawl_id, url, outcome, directives, restriction in sql.rows_in(_ROWS, url_ids):
        corrected = visibility.correction_of(crawl_id, url)
        if corrected.hidden or restriction & visibility.withheld:
            continue
        if outcome == Outcome.INDEXED and pk in documents:
            document = documents[pk]
        elif outcome == Outcome.UNSUPPORTED and pk not in documents:
            document = Document(_FILE, unquote(url.partition("?")[0].rpartition("/")[2]))
        else:
            continue
        document = corrected.applied_to(document)
        found[pk] = Listing(crawl_id, pk, url, document, Directive(directives), bool(corrected.description))
    return found


def results_of(
    candidates: Sequence[Candidate], offset: int, highlighter: Highlighter, visibility: Visibility
) -> Iterator[Result]:
    position = offset
    for chunk in sql.chunks(candidates, 100):
        listings = listings_of([each.url_id for each in chunk], visibility)
        for each in chunk:
            position += 1
            if (listing := listings.get(each.url_id)) and key_of(listing.url) == each.key:
                title, snippet = highlighter.mark(listing.title), _snippet(listing, highlighter)
                yield Result(listing.without_text(), position, title, snippet, each.signals)


def _snippet(listing: Listing, highlighter: Highlighter) -> Marked:
    document = listing.document
    if listing.has_own_description:
        return highlighter.mark(document.description)
    if not listing.is_quotable:
        return ()
    texts = [f"{document.description}\n{document.text}"]
    if not highlighter.occurs_in(document.title):
        texts.append(document.boilerplate)
    return highlighter.snippet(texts, document.description or document.text)
