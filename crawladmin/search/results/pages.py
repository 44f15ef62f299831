"""Loads results from the database, which decides whether each may be shown, since the index can lag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Url
from crawladmin.db import sql
from crawladmin.search.curation.corrections import UNCORRECTED, Corrected, corrections_in
from crawladmin.search.index.schema import key_of
from crawladmin.search.ranking.candidates import Candidate
from crawladmin.search.results.highlighting import Highlighter, Marked, plain
from fetcher.documents.document import Document
from fetcher.outcomes import Directive, Outcome
from fetcher.rules.restrictions import Restriction

_FILE = "file"


@dataclass(frozen=True, slots=True)
class Visibility:
    withheld: Restriction
    corrections: dict[int, dict[str, Corrected]]  # by crawl and URL

    @classmethod
    def of(cls, crawl_ids: Sequence[int], withheld: Restriction) -> Visibility:
        return cls(withheld, corrections_in(crawl_ids))

    def hidden_keys(self, crawl_id: int) -> list[int]:
        return [key_of(url) for url, each in self.corrections[crawl_id].items() if each.hidden]


@dataclass(frozen=True, slots=True)
class VisiblePage:
    """A page or file that the searcher may see, as corrected by the operator."""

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

    def without_text(self) -> VisiblePage:
        return replace(self, document=replace(self.document, text="", boilerplate="", headings=""))


@dataclass(frozen=True, slots=True)
class Result:
    page: VisiblePage
    position: int  # from 1
    title: Marked
    snippet: Marked
    signals: dict[str, float]

    def as_dict(self, *, why: bool) -> dict[str, object]:
        return {
            "url": self.page.url,
            "title": plain(self.title),
            "snippet": plain(self.snippet),
            **({"linked_file": True} if self.page.is_file else {}),
            **({"why": {name: round(value, 4) for name, value in self.signals.items()}} if why else {}),
        }


def visible_pages(url_ids: Sequence[int], visibility: Visibility) -> dict[int, VisiblePage]:
    """Takes a few hundred ids at most."""
    documents = stored_pages.documents_of(url_ids, withheld=visibility.withheld)
    found, rows = {}, Url.objects.values_list("pk", "crawl_id", "url", "outcome", "directives", "restriction")
    for pk, crawl_id, url, outcome, directives, restriction in rows.filter(pk__in=url_ids):
        corrected = visibility.corrections.get(crawl_id, {}).get(url, UNCORRECTED)
        if corrected.hidden or restriction & visibility.withheld:
            continue
        if outcome == Outcome.INDEXED and pk in documents:
            document = documents[pk]
        elif outcome == Outcome.UNSUPPORTED and pk not in documents:
            document = Document(_FILE, unquote(url.partition("?")[0].rpartition("/")[2]))
        else:
            continue
        document = corrected.applied_to(document)
        found[pk] = VisiblePage(
            crawl_id, pk, url, document, Directive(directives), bool(corrected.description)
        )
    return found


def results_of(
    candidates: Sequence[Candidate], offset: int, highlighter: Highlighter, visibility: Visibility
) -> Iterator[Result]:
    position = offset
    for chunk in sql.chunks(candidates, 100):
        pages = visible_pages([each.url_id for each in chunk], visibility)
        for each in chunk:
            position += 1
            if (page := pages.get(each.url_id)) and key_of(page.url) == each.key:
                title, snippet = highlighter.mark(page.title), _snippet(page, highlighter)
                yield Result(page.without_text(), position, title, snippet, each.signals)


def _snippet(page: VisiblePage, highlighter: Highlighter) -> Marked:
    document = page.document
    if page.has_own_description:
        return highlighter.mark(document.description)
    if not page.is_quotable:
        return ()
    texts = [f"{document.description}\n{document.text}"]
    if not highlighter.occurs_in(document.title):
        texts.append(document.boilerplate)
    return highlighter.snippet(texts, document.description or document.text)
