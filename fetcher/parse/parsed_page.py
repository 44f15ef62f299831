"""Turns a response body into a ParsedPage: all the work on a page that needs no database."""

import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from fetcher import urls
from fetcher.compare import similarity
from fetcher.compare.page_keys import PageKeys, page_keys
from fetcher.documents.document import Document, LinkKind, Redirect, UnreadableDocument, UnsupportedDocument
from fetcher.documents.read import read_document
from fetcher.domains import site_of
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse import packing
from fetcher.rules.words import WordFilter, WordVerdict

LISTINGS = ("sitemap", "feed")

_word_filter = lru_cache(maxsize=16)(WordFilter)


@dataclass(frozen=True, slots=True)
class ParseOptions:
    formats: tuple[str, ...]
    expect_sitemap: bool
    word_filter: str


class ParseRequest(NamedTuple):
    url: str
    content_type: str
    body: bytes
    options: ParseOptions


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """What the parser process sends back. The four values in bytes are packed, ready to be stored."""

    format: str
    title: str
    language: str
    size: int
    targets: list[str]
    kinds: str
    directives: int
    canonical: str
    refresh: Redirect | None
    is_empty: bool
    needs_javascript: bool
    words: WordVerdict
    keys: PageKeys
    fingerprint: bytes
    links: bytes
    content: bytes
    body: bytes

    def document(self) -> Document:
        """Unpacks the page's text. The links are left out."""
        return packing.unpack_content(self.content, self.format, self.title, self.language)


def parse_page(request: ParseRequest) -> ParsedPage | Verdict:
    url, content_type, body, options = request
    try:
        document = read_document(url, content_type, body, options.formats, options.expect_sitemap)
    except UnsupportedDocument as error:
        return Verdict(Outcome.UNSUPPORTED, error.args[0])
    except UnreadableDocument as error:
        return Verdict(Outcome.FAILED, error.args[0])
    return ParsedPage(
        format=document.format,
        title=document.title,
        language=document.language,
        size=len(body),
        targets=document.links.targets,
        kinds=document.links.kinds,
        directives=int(document.directives),
        canonical=document.canonical,
        refresh=document.refresh,
        is_empty=not document.text,
        needs_javascript=document.needs_javascript,
        words=judge_words(options.word_filter, url, document),
        keys=page_keys(url, document),
        fingerprint=packing.pack_fingerprint(_fingerprint(url, document)),
        links=packing.pack_links(document.links),
        content=packing.pack_content(document),
        body=packing.pack_body(body),
    )


def judge_words(word_filter: str, url: str, document: Document) -> WordVerdict:
    if not word_filter or document.format in LISTINGS:
        return WordVerdict()
    return _word_filter(word_filter).judge(url, document.title, document.text)


def _fingerprint(url: str, document: Document) -> similarity.Fingerprint | None:
    found = None if document.format in LISTINGS else similarity.fingerprint(url, document)
    if found is None or LinkKind.FRAME not in document.links.kinds:
        return found
    # Pages with the same words around different frames are different pages. Other sites' frames are ads.
    site = site_of(urls.split(url).host)
    links = zip(document.links.targets, document.links.kinds, strict=True)
    frames = [
        each for each, kind in links if kind == LinkKind.FRAME and site_of(urls.split(each).host) == site
    ]
    mix = zlib.crc32(" ".join(frames).encode())
    bands = tuple(band ^ mix for band in found.bands)
    return replace(found, exact=found.exact ^ mix, skeleton=found.skeleton ^ mix, bands=bands)
