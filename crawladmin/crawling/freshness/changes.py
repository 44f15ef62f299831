"""The list of new, changed and gone pages. Each URL keeps its latest change, with the version before it."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models.functions import Length

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import PAGE, Change, Tally, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from fetcher.documents.document import Document
from fetcher.outcomes import Outcome
from fetcher.parse.packing import unpack_content, unpack_links

_CHANGES = sql.table(Change)
MAX_LINES_COMPARED = 1000  # between the first difference and the last; comparing takes quadratic time
_CONTEXT_LINES = 2
_LISTED_SECONDS = 7 * 86_400


class Version(NamedTuple):
    title: str = ""
    content: bytes = b""
    links: bytes = b""

    # Values are compared where bytes differ, since an earlier release packed the same page differently.
    def has_same_text(self, other: Version) -> bool:
        if self.content == other.content or not (self.content and other.content):
            return (self.title, self.content) == (other.title, other.content)
        ours, theirs = (unpack_content(each.content, "", each.title) for each in (self, other))
        return ours == theirs

    def has_same_links(self, other: Version) -> bool:
        return self.links == other.links or unpack_links(self.links) == unpack_links(other.links)


@dataclass(frozen=True, slots=True)
class Difference:
    lines: list[tuple[str, str]]  # each is "same", "removed", "added" or "gap", with its text
    is_cut: bool


def versions_of(url_ids: Collection[int]) -> dict[int, Version]:
    # Plain SQL, since this runs for each revisited page.
    found = sql.rows_in("SELECT url_id, title, content, links FROM crawls_page WHERE url_id IN ({})", url_ids)
    return {url_id: Version(title, bytes(text), bytes(links)) for url_id, title, text, links in found}


def note_changes(frontier: FrontierTransaction, changes: list[tuple[Url, Change.Kind, Version]]) -> None:
    if minor := [url.pk for url, kind, _ in changes if kind == Change.Kind.MINOR]:
        # A minor change must not replace a real one in the list. The difference shown then covers both.
        recent = Change.objects.filter(url_id__in=minor, at__gt=frontier.now - _LISTED_SECONDS)
        listed = set(recent.exclude(kind=Change.Kind.MINOR).values_list("url_id", flat=True))
        changes = [change for change in changes if change[0].pk not in listed]
    _unlist(frontier, [url for url, _, _ in changes])
    rows = []
    for url, kind, old in changes:
        frontier.count(url.host, Tally.STORED_BYTES, len(old.content))
        row = _CHANGES.new(crawl_id=url.crawl_id, url_id=url.pk, kind=kind.value, at=frontier.now)
        row.old_title, row.old_content = old.title, old.content
        rows.append(row)
    _CHANGES.insert(rows)


def note_host_changes(frontier: FrontierTransaction, judged: list[Url]) -> None:
    """Lists the pages that have left the index with their host, and unlists those that are back."""
    moved = [
        url
        for url in judged
        if url.result == PAGE
        and (url.verdict == Outcome.GONE) != (frontier.as_loaded(url).get("verdict") == Outcome.GONE)
    ]
    gone = [url for url in moved if url.verdict == Outcome.GONE]
    versions = versions_of([url.pk for url in gone])
    note_changes(frontier, [(url, Change.Kind.GONE, versions[url.pk]) for url in gone])
    _unlist(frontier, [url for url in moved if url.verdict != Outcome.GONE])


def _unlist(frontier: FrontierTransaction, found: list[Url]) -> None:
    if found:
        erase_versions(frontier, found)
        Change.objects.filter(url__in=[url.pk for url in found]).delete()


def erase_versions(frontier: FrontierTransaction, found: list[Url]) -> int:
    """Erases the previous versions of a batch of URLs, and returns the bytes freed."""
    hosts = {url.pk: url.host for url in found}
    changes = Change.objects.filter(url__in=hosts)
    sizes = dict(changes.values_list("url_id", Length("old_content")))
    for url_id, size in sizes.items():
        frontier.count(hosts[url_id], Tally.STORED_BYTES, -size)
    changes.update(old_title="", old_content=b"")
    return sum(sizes.values())


def difference_of(change: Change) -> Difference:
    """Returns a line diff from the previous version to the page as it is stored now."""
    old = _lines(unpack_content(bytes(change.old_content), "", change.old_title))
    ids = [] if change.kind == Change.Kind.GONE else [change.url_id]
    new = _lines(stored_pages.documents_of(ids, frames=False).get(change.url_id, Document("")))
    start = max(0, _alike_from_start(old, new) - _CONTEXT_LINES)
    old, new = old[start:], new[start:]
    end = max(0, _alike_from_start(old[::-1], new[::-1]) - _CONTEXT_LINES)
    old, new = old[: len(old) - end], new[: len(new) - end]
    lines = list(_compared(old[:MAX_LINES_COMPARED], new[:MAX_LINES_COMPARED]))
    return Difference(lines, is_cut=max(len(old), len(new)) > MAX_LINES_COMPARED)


def _lines(document: Document) -> list[str]:
    parts = document.title, document.description, document.text, document.boilerplate
    return [line for part in parts for line in part.split("\n") if line]


def _alike_from_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
    for number, group in enumerate(groups):
        if number:
            yield "gap", ""
        for action, old_start, old_end, new_start, new_end in group:
            yield from (("same" if action == "equal" else "removed", line) for line in old[old_start:old_end])
            if action != "equal":
                yield from (("added", line) for line in new[new_start:new_end])
