"""What a site's robots.txt permits us, by RFC 9309.

protego decides between the rules. It is shown only those of our group that might match the URL,
because it picks groups by a prefix of the name, tries every rule in turn, and names no line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from protego import Protego
from w3lib.encoding import read_bom

from fetcher import urls
from fetcher.identity import ROBOTS_TOKEN
from fetcher.rules.globs import GlobMap

MAX_ROBOTS_BYTES = 500 * 1024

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
_HTML_START = re.compile(r"\s*<")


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
    kept = body[len(mark or b"") : MAX_ROBOTS_BYTES]
    text = kept.decode(encoding or "utf-8", "replace" if encoding else "surrogateescape").replace("\0", "")
    # A path in a legacy encoding names the URL that has those same bytes.
    text = _RAW_BYTE.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", text)
    if len(body) >= MAX_ROBOTS_BYTES:  # half a rule would say something else
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1]
    if _HTML_START.match(text) and not any(record.kind == "agent" for record in _records(text)):
        return ""
    return text


class Robots:
    def __init__(self, body: str) -> None:
        records = list(_records(body))
        group = _our_group(records)
        self.crawl_delay = group.delay
        self._sitemaps = [record.value for record in records if record.kind == "sitemap" and record.value]
        by_glob: dict[str, list[_Record]] = {}
        for rule in dict.fromkeys(group.rules):
            by_glob.setdefault(_unescaped(rule.value.removesuffix("$")) + "*", []).append(rule)
        self._rules = GlobMap(by_glob) if any(rule.kind == "disallow" for rule in group.rules) else None

    def refusal(self, url: str) -> str | None:
        """The line that forbids the URL, as the site wrote it."""
        if self._rules is None:
            return None
        target = url[url.index("/", 8) :]
        rules = tuple(rule for found in self._rules.matching(_unescaped(target)) for rule in found)
        if not rules or _permits(rules, url):
            return None
        forbidding = [rule for rule in rules if rule.kind == "disallow"]
        forbidding.sort(key=lambda rule: (-len(rule.value), rule.written))
        return next(rule.written for rule in forbidding if len(rules) == 1 or not _permits((rule,), url))

    def sitemaps(self, robots_url: str) -> list[str]:
        resolved = (urls.normalize(location, robots_url) for location in self._sitemaps)
        return list(dict.fromkeys(url for url in resolved if url))


def _records(body: str) -> Iterator[_Record]:
    for line in re.split(r"[\r\n]+", body):
        written = line.partition("#")[0].strip().lstrip("\ufeff")
        if found := _RECORD.match(written):
            yield _Record(str(found.lastgroup), written[found.end() :].strip(), written)


def _our_group(records: list[_Record]) -> _Group:
    """All groups that name us, merged; failing that, all those for `*`."""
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


def _unescaped(text: str) -> str:
    return unquote(text, encoding="latin-1")


def _permits(rules: tuple[_Record, ...], url: str) -> bool:
    return _parsed(rules).can_fetch(url, ROBOTS_TOKEN)


@lru_cache(maxsize=1024)
def _parsed(rules: tuple[_Record, ...]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *(f"{rule.kind}: {rule.value}" for rule in rules)]))
