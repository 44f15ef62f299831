"""Turns a parsed query into tantivy queries for one crawl. The score is a weighted sum of BM25 by field.

Anchors are indexed apart from pages, so that new links need no page to be indexed again. A word therefore
matches a page by the page's own text, or by the page being among those that the anchors give for that word.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from tantivy import FieldType, Query

from crawladmin.search.index.schema import SCHEMA, key_of
from crawladmin.search.index.words import EDGE
from crawladmin.search.query import reader, stems
from crawladmin.search.query.clauses import all_of, any_of, best_of, equal, one_of, unscored, within, words_in
from crawladmin.search.query.reader import CrawlIndex
from crawladmin.search.query.syntax import FILTERS, ParsedQuery, Term
from crawladmin.search.weights import LINE_BONUSES, WEIGHTS, Weights
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

MAX_BY_ANCHORS = 1000  # pages that one term can match by anchors alone
MAX_LINKING_PAGES = 20_000
_MAX_PATH = 200
_MAX_PHRASE_WORDS = 12


class Matcher:
    def __init__(
        self,
        index: CrawlIndex,
        query: ParsedQuery,
        weights: Weights = WEIGHTS,
        withheld: Restriction = UNRESTRICTED,
        hidden_keys: Collection[int] = (),
    ) -> None:
        self.index = index
        self.query = query
        self.weights = weights
        self.withheld = withheld
        is_any_barred = withheld or index.pages.doc_freq("barred", withheld.value)
        self._barred = [equal("barred", withheld.value)] if is_any_barred else []
        self._barred += [one_of("key", hidden_keys)] if hidden_keys else []
        languages = [code for code in stems.STEMMERS if index.pages.doc_freq("language", code)]
        stemmed = {term.words[0] for clause in query.clauses for term in clause if _is_stemmed(term)}
        self.forms = {word: stems.other_forms(index.pages, word, languages) for word in stemmed}
        self._languages = set(languages)

    @cached_property
    def pages(self) -> Query:
        """Matches pages, and scores them by their own words."""
        weights = self.weights
        lines = {"title": weights.title, "headings": weights.headings, "leads": weights.leads}
        extras = [
            self._in(field, term, weight)
            for field, weight in {**lines, "address": weights.address}.items()
            for term in self.query.sought
        ]
        extras += self._as_phrase("body", 1.0)
        for field, weight in lines.items():
            extras += [*self._as_phrase(field, weight), *self._whole_line(field, weight)]
        return self._every_clause(self._page_has, extras)

    @cached_property
    def files(self) -> Query:
        """Matches linked files, in the index of anchors."""
        return within(self._every_clause(self._file_has, []), equal("is_file", True))

    @cached_property
    def by_anchors(self) -> Query:
        """Scores pages and files by the words of the links to them."""
        weight = self.weights.anchors
        parts = [self._anchors_have(term) for term in self.query.sought]
        parts += [*self._as_phrase("anchors", weight), *self._whole_line("anchors", weight)]
        return self.visible(any_of(parts))

    @cached_property
    def best_by_anchors(self) -> list[int]:
        """The keys of the pages whose links hold every word, best first."""
        if not self.query.sought:
            return []
        clauses = [[term for term in clause if term in self.query.sought] for clause in self.query.clauses]
        has_all = all_of(any_of(map(self._anchors_have, terms)) for terms in clauses if terms)
        return self._keys_by_anchors(within(self.by_anchors, has_all))

    def visible(self, query: Query) -> Query:
        return all_of([query], excluded=self._barred) if self._barred else query

    def terms_to_highlight(self) -> dict[tuple[str, ...], int]:
        terms: dict[tuple[str, ...], int] = {}
        for number, term in enumerate(self.query.sought):
            forms = self.forms[term.words[0]] if _is_stemmed(term) else []
            terms |= dict.fromkeys([term.words, *((form.word,) for form in forms)], number)
        return terms

    def _every_clause(self, has: Callable[[Term], Query], extras: list[Query]) -> Query:
        def holds(term: Term) -> Query:
            found = unscored(self._filter(term)) if term.operator in FILTERS else has(term)
            return all_of([], excluded=[found]) if term.is_excluded else found

        required = [any_of(map(holds, clause)) for clause in self.query.clauses]
        return all_of(required, optional=extras, excluded=self._barred)

    def _page_has(self, term: Term) -> Query:
        if term.operator == "title":
            return self._in("title", term, 1.0, by_language=True)
        ways = [
            self._in("body", term, 1.0, by_language=True),
            words_in("menus", term.words, self.weights.menus),
        ]
        if keys := self._keys_described_by(term):
            ways.append(unscored(one_of("key", keys)))
        return any_of(ways)

    def _keys_described_by(self, term: Term) -> set[int]:
        if term.is_excluded:
            return set()
        keys = set(self.best_by_anchors) if (term,) in self.query.clauses else set()
        if len(self.query.sought) > 1 or not keys:
            keys.update(self._keys_by_anchors(self.visible(self._anchors_have(term))))
        return keys

    def _file_has(self, term: Term) -> Query:
        return Query.empty_query() if term.operator == "title" else self._anchors_have(term)

    def _anchors_have(self, term: Term) -> Query:
        fields = {"anchors": self.weights.anchors, "context": self.weights.context}
        return any_of(self._in(field, term, weight) for field, weight in fields.items() if weight)

    def _keys_by_anchors(self, query: Query) -> list[int]:
        links = self.index.links
        return [key for _, key in reader.top(links.anchors, query, MAX_BY_ANCHORS, "key")] if links else []

    def _in(self, field: str, term: Term, weight: float, *, by_language: bool = False) -> Query:
        ways = [words_in(field, term.words, weight)]
        if _is_stemmed(term) and self.weights.other_forms:
            for form, share in self._weighted_forms(term.words[0]):
                other = words_in(field, [form.word], weight * share)
                is_everywhere = not by_language or self._languages <= set(form.languages)
                ways.append(other if is_everywhere else within(other, one_of("language", form.languages)))
        return best_of(ways)

    def _weighted_forms(self, word: str) -> Iterator[tuple[stems.WordForm, float]]:
        """BM25 favours rare words, but a rare form of a common word is no better a match."""
        pages = self.index.pages
        commonest = max([pages.doc_freq("body", word), *(form.pages for form in self.forms[word])])
        for form in self.forms[word]:
            evened = _idf(commonest, pages.num_docs) / _idf(form.pages, pages.num_docs)
            yield form, self.weights.other_forms * evened

    def _as_phrase(self, field: str, weight: float) -> list[Query]:
        words = self.query.words
        if len(self.query.sought) < 2 or len(words) > _MAX_PHRASE_WORDS:
            return []
        return [words_in(field, words, weight * self.weights.phrase)]

    def _whole_line(self, field: str, weight: float) -> list[Query]:
        """Gives a fixed bonus to a line that equals the query, or ends in it as a qualified name does."""
        words, pages = self.query.words, self.index.pages
        if not (weight and 0 < len(words) <= _MAX_PHRASE_WORDS):
            return []
        worth = self.weights.whole_line * sum(
            _idf(pages.doc_freq("body", word), pages.num_docs) for word in words
        )
        lines = zip(([EDGE, *words, EDGE], [*words, EDGE]), LINE_BONUSES[field], strict=True)
        return [
            Query.const_score_query(words_in(field, line), worth * share) for line, share in lines if share
        ]

    def _filter(self, term: Term) -> Query:
        if not term.value:
            return Query.empty_query()
        match term.operator:
            case "site":
                return _under(term.value)
            case "filetype":
                return equal("type", term.value)
            case "lang":
                return equal("language", term.value)
            case "link":
                return one_of("key", self._keys_linking_to(term.value))
        moment = int(term.value)
        first, last = (0, moment - 1) if term.operator == "before" else (moment, 2**62)
        return Query.range_query(SCHEMA, "date", FieldType.Integer, first, last)

    def _keys_linking_to(self, url: str) -> Sequence[int]:
        if self.index.links is None:
            return []
        graph, address = self.index.links.graph, url.partition("://")[2]
        spellings = [f"{scheme}://{address}" for scheme in ("http", "https")]
        linking = (graph.keys_linking_to(key_of(each), self.withheld) for each in spellings)
        return [int(key) for keys in linking for key in keys[:MAX_LINKING_PAGES]]


def _is_stemmed(term: Term) -> bool:
    return len(term.words) == 1 and not term.is_quoted


def _idf(holding: int, pages: int) -> float:
    return math.log1p((max(pages - holding, 0) + 0.5) / (holding + 0.5))


def _under(site: str) -> Query:
    domain, _, path = site.partition("/")
    if not path:
        return equal("domains", domain)
    start = re.escape(f"/{path[:_MAX_PATH]}")
    return all_of([equal("domains", domain), Query.regex_query(SCHEMA, "path", f"{start}.*")])
