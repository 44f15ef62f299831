"""The query language. Any text parses: a notice reports what was ignored."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from crawladmin.search.index.schema import type_name
from crawladmin.search.index.words import words_of
from fetcher import urls
from fetcher.documents.text import one_line
from fetcher.domains import without_www

MAX_LENGTH = 2500
MAX_WORDS = 64
FILTERS = ("site", "filetype", "lang", "link", "before", "after")

_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»「」＂", '"'))
_TOKEN = re.compile(
    rf'(?P<sign>[-−–](?="|(?u:\w)))?(?:(?P<operator>{"|".join(FILTERS)}|title):)?'
    r'(?:"(?P<quoted>[^"]*)"?|(?P<bare>[^\s"]+))',
    re.IGNORECASE | re.ASCII,
)
_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Term:
    operator: str = ""  # one of FILTERS, "title", or empty
    words: tuple[str, ...] = ()  # a phrase, if there are several
    value: str = ""  # of a filter; empty if it made no sense, and then nothing matches
    is_quoted: bool = False
    is_excluded: bool = False
    span: tuple[int, int] = (0, 0)  # in the query's text


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    text: str
    clauses: tuple[tuple[Term, ...], ...]  # every clause must hold, by any one of its terms
    notices: tuple[str, ...]

    @property
    def sought(self) -> list[Term]:
        """The terms that have words and are not excluded."""
        return [term for clause in self.clauses for term in clause if term.words and not term.is_excluded]

    @property
    def words(self) -> list[str]:
        return [word for term in self.sought for word in term.words]


def parse(typed: str) -> ParsedQuery:
    text = one_line(typed[:MAX_LENGTH]).translate(_QUOTES)
    clauses: list[tuple[Term, ...]] = []
    notices = [f"Only the first {MAX_LENGTH:,} characters were used."] if len(typed) > MAX_LENGTH else []
    room, follows_or = MAX_WORDS, False
    tokens = list(_TOKEN.finditer(text))
    for token in tokens:
        if token[0] == "OR" and len(tokens) > 1:
            follows_or = bool(clauses)
            continue
        term = _term(token, notices, max(room, 1))
        if not (term.words or term.operator in FILTERS):
            continue
        if room <= 0:
            notices.append(f"Only the first {MAX_WORDS} words were used.")
            break
        room -= len(term.words) or 1
        clauses.append((*clauses.pop(), term) if follows_or else (term,))
        follows_or = False
    return ParsedQuery(text, tuple(clauses), tuple(dict.fromkeys(notices)))


def _term(token: re.Match[str], notices: list[str], room: int) -> Term:
    operator, text = (token["operator"] or "").lower(), token["bare"] or token["quoted"]
    is_excluded = bool(token["sign"])
    if operator not in FILTERS:
        words = tuple(words_of(text)[:room])
        return Term(operator, words, "", not token["bare"], is_excluded, token.span())
    try:
        value = _filter_value(operator, text.strip())
    except ValueError as error:
        notices.append(f"After {operator}: {error}.")
        value = ""
    return Term(operator, value=value, is_excluded=is_excluded)


def _filter_value(operator: str, text: str) -> str:
    match operator:
        case "site":
            _, host, path = urls.split(urls.from_typed(text.lstrip("*.")))
            return without_www(host) + path.lower()
        case "link":
            return urls.from_typed(text)
        case "filetype":
            return type_name(text)
        case "lang":
            return re.split("[-_]", text.lower())[0]
    return str(_start_of(text))


def _start_of(date: str) -> int:
    if parts := _DATE.fullmatch(date):
        with suppress(ValueError):
            year, month, day = (int(part or 1) for part in parts.groups())
            return int(datetime(year, month, day, tzinfo=UTC).timestamp())
    raise ValueError(f"“{date}” is not a date such as 2024, 2024-05 or 2024-05-17")
