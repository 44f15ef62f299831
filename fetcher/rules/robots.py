"""Parses robots.txt and matches URLs against it, by RFC 9309.

protego decides between the rules. It is shown only those of our group that might match the URL,
because it picks groups by a prefix of the name, tries every rule in turn, and names no line.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from protego import Protego
from w3lib.encoding import read_bom

from fetcher import urls
from fetcher.identity import ROBOTS_TOKEN
from fetcher.rules.globs import GlobMap

MAX_ROBOTS_BYTES = 500 * 1024  # download exactly this many: the length tells that a file was cut off

# With the misspellings and missing colons that real files have.
_RECORD = re.compile(
    r"(?:(?P<agent>user[-_ ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    r"|(?P<delay>crawl[-_ ]?delay)|(?P<sitemap>site-?maps?))(?:\s*:|\s|$)",
    re.IGNORECASE,
)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[\w-]+")
_DELAY = re.compile(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*([a-z]*)", re.IGNORECASE | re.ASCII)
_SECONDS_IN = {"ms": 0.001} | dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0)
_FOR_EVER = 1e10  # three centuries: any longer could not be added to a date
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_HTML_PAGE = re.compile(r"(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+<(?:!doctype|html|head|body)", re.I | re.DOTALL)
# The longest match wins, so of a great many matches only the longest few can matter.
_MOST_RULES_WEIGHED = 32


class _Record(NamedTuple):
    kind: str
    value: str
    written: str


@dataclass(slots=True)
class _Group:
    rules: list[_Record] = field(default_factory=list)
    delay: float = 0.0


def decode_robots(body: bytes) -> str:
    encoding, mark = read_bom(body)
    # Editors also leave parts of a mark behind.
    kept = body[len(mark) : MAX_ROBOTS_BYTES] if mark else body[:MAX_ROBOTS_BYTES].lstrip(BOM_UTF8)
    text = kept.decode(encoding or "utf-8", "replace" if encoding else "surrogateescape").replace("\0", "")
    # A path in a legacy encoding names the URL that has those same bytes.
    text = _RAW_BYTE.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", text)
    if len(body) >= MAX_ROBOTS_BYTES:  # half a rule would say something else
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1]
    return "" if _HTML_PAGE.match(text) else text


class Robots:
    def __init__(self, body: str) -> None:
        records = list(_records(body))
        group = _our_group(records)
        self.crawl_delay = group.delay
        self._sitemaps = [record.value for record in records if record.kind == "sitemap" and record.value]
        by_glob: dict[str, list[_Record]] = {}
        for rule in dict.fromkeys(group.rules):
            by_glob.setdefault(_glob(rule.value), []).append(rule)
        self._rules = GlobMap(by_glob) if any(rule.kind == "disallow" for rule in group.rules) else None

    def refusal(self, url: str) -> str | None:
        """Returns the line that forbids the URL, as the site wrote it."""
        if self._rules is None:
            return None
        target = url[url.index("/", 8) :]
        found = self._rules.matching(_unescaped(target))
        if not found:
            return None
        rules = tuple(sorted(chain.from_iterable(found), key=_precedence)[:_MOST_RULES_WEIGHED])
        if _permits(rules, url):
            return None
        forbidding = (rule for rule in rules if rule.kind == "disallow")
        return next(rule.written for rule in forbidding if len(rules) == 1 or not _permits((rule,), url))

    def sitemaps(self, robots_url: str) -> list[str]:
        resolved = (urls.normalize(location, robots_url) for location in self._sitemaps)
        return list(dict.fromkeys(url for url in resolved if url))


def _records(body: str) -> Iterator[_Record]:
    for line in re.split(r"[\r\n]+", body.lstrip("\ufeff")):
        written = line.partition("#")[0].strip()
        if found := _RECORD.match(written):
            yield _Record(str(found.lastgroup), written[found.end() :].strip(), written)


def _our_group(records: list[_Record]) -> _Group:
    """Merges all groups that name this crawler or, if none does, all those for `*`."""
    groups: dict[str, _Group] = {}
    ruled: set[str] = set()  # whom the coming rules are for
    delayed: set[str] = set()  # whom a Crawl-delay is for: it ends no group, yet speaks of the names above it
    previous, has_rules = "", False
    for record in records:
        if record.kind == "agent":
            names = _our_names(record.value)
            groups |= {name: _Group() for name in names - groups.keys()}
            ruled = names if has_rules else ruled | names
            delayed = delayed | names if previous == "agent" else names
            has_rules = False
        elif record.kind == "delay":
            for name in delayed:
                groups[name].delay = max(groups[name].delay, _seconds(record.value))
        elif record.kind != "sitemap":
            has_rules = True
            for name in ruled if record.value else ():
                groups[name].rules.append(record._replace(value=_rooted(record.value)))
        previous = previous if record.kind == "sitemap" else record.kind
    return groups.get(ROBOTS_TOKEN.lower()) or groups.get("*") or _Group()


def _our_names(agents: str) -> set[str]:
    tokens = (_PRODUCT_TOKEN.match(agent.strip()) for agent in agents.lower().split(","))
    return {token[0] for token in tokens if token} & {ROBOTS_TOKEN.lower(), "*"}


def _rooted(path: str) -> str:
    return urls.respell(path if path.startswith(("/", "*")) else f"/{path}")


def _seconds(value: str) -> float:
    found = _DELAY.match(value)
    if not found:
        return 0.0
    return min(float(found[1].replace(",", ".")) * _SECONDS_IN.get(found[2].lower(), 1), _FOR_EVER)


def _precedence(rule: _Record) -> tuple[int, _Record]:
    return -len(rule.value), rule


def _glob(path: str) -> str:
    """Returns a glob that matches at least what the rule does, however the two are escaped."""
    return _unescaped(path[:-1] if path.endswith("$") else f"{path}*")


def _unescaped(text: str) -> str:
    return unquote(text, encoding="latin-1")


def _permits(rules: tuple[_Record, ...], url: str) -> bool:
    return _parsed(rules).can_fetch(url, ROBOTS_TOKEN)


@lru_cache(maxsize=1024)
def _parsed(rules: tuple[_Record, ...]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *(f"{rule.kind}: {rule.value}" for rule in rules)]))
