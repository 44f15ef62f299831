"""Credentials and pauses for chosen sites. Each block is a site rule in brackets, then its settings."""

import base64
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from fetcher.rules.lines import InvalidLines, Line, parse_entries, written_lines
from fetcher.rules.site_patterns import is_address_with_no_port, split_port
from fetcher.rules.site_rule import SiteRule, parse_site_rules, split_line
from fetcher.rules.sites import SiteList

MASK = "********"
MAX_DELAY_SECONDS = 86_400

_HEADER = re.compile(r"([\w!$%&'*+.^`|~-]+)\s*:\s*(.+)", re.ASCII)
_SETTING = re.compile(r"(login|delay_seconds)\s*=\s*(.+)", re.IGNORECASE)
_RESERVED_HEADERS = {"host", "user-agent", "connection", "content-length", "transfer-encoding"}
_EXPECTED = "expected [site], Header: value, login = user:password or delay_seconds = 5"


@dataclass(slots=True)
class Grant:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    delay_seconds: float | None = None


_NO_GRANT = Grant()


class SiteAccess:
    def __init__(self, text: str) -> None:
        self._grants: dict[int, Grant] = {}  # by the line number of each block's site
        self._sites = SiteList(rule for rule in parse_entries(text, self._parse_line) if rule)

    def _parse_line(self, line: Line) -> SiteRule | None:
        if line.text.startswith("["):
            self._grants[line.number] = Grant()
            return _block_rule(line)
        if not self._grants:
            raise ValueError("name the site first, as in [domain:example.org]")
        _add(next(reversed(self._grants.values())), line.text)
        return None

    def all_headers(self) -> list[tuple[str, str]]:
        return [header for grant in self._grants.values() for header in grant.headers.items()]

    def grant_for(self, url: str) -> Grant:
        """Merges the settings of all blocks that match the URL. The earlier block wins."""
        if not self._grants:
            return _NO_GRANT
        merged = Grant()
        for rule in sorted(self._sites.all_matches(url), key=lambda rule: -rule.line):
            grant = self._grants[rule.line]
            if not (_is_in_the_clear(rule, url) or _is_on_another_port(rule, url)):
                merged.headers |= grant.headers
            if grant.delay_seconds is not None:
                merged.delay_seconds = grant.delay_seconds
        return merged

    def withheld_for_port(self, url: str) -> SiteRule | None:
        """Returns a block whose headers the URL lacks only because the block does not name its port."""
        if self.grant_for(url).headers:
            return None
        blocks = (rule for rule in self._sites.all_matches(url) if self._grants[rule.line].headers)
        return next((rule for rule in blocks if _is_on_another_port(rule, url)), None)


def _is_in_the_clear(rule: SiteRule, url: str) -> bool:
    """A site rule matches both schemes, but a secret meant for https must not travel over http."""
    return rule.text.lower().startswith("https:") and not url.startswith("https:")


def _is_on_another_port(rule: SiteRule, url: str) -> bool:
    """A site rule matches any port, but another port may be someone else's server."""
    _, port = split_port(url.split("/", 3)[2])
    return bool(port) and is_address_with_no_port(split_line(rule.text)[0])


def mask_secrets(text: str) -> str:
    return "\n".join(
        line if secret is None else line.removesuffix(secret) + MASK for _, line, secret in _scan(text)
    )


def restore_secrets(text: str, stored: str) -> str:
    """Replaces each mask with the secret that the same site and name had in `stored`."""
    secrets = {key: secret for key, _, secret in _scan(stored)}
    return "\n".join(
        line.removesuffix(MASK) + (secrets.get(key) or MASK) if secret == MASK else line
        for key, line, secret in _scan(text)
    )


def _scan(text: str) -> Iterator[tuple[tuple[str, str], str, str | None]]:
    """Yields each line, blank ones too, with its block and name and the secret that it holds."""
    block, previous = "", 0
    for line in written_lines(text):
        yield from [(("", ""), "", None)] * (line.number - previous - 1)
        previous = line.number
        if line.text.startswith("["):
            block = line.text
        # A line that is commented out still holds its secret.
        bare = line.text.lstrip(";# \t")
        found = _SETTING.fullmatch(bare) or _HEADER.fullmatch(bare)
        name = found[1].lower() if found else ""
        secret = found[2] if found and name != "delay_seconds" else None
        yield (block, line.text[0] + name if line.is_comment else name), line.text, secret


def _block_rule(line: Line) -> SiteRule:
    if not line.text.endswith("]"):
        raise ValueError("a site stands alone on its line, in brackets")
    try:
        rules = parse_site_rules(line.text[1:-1])
    except InvalidLines as invalid:
        raise ValueError(invalid.errors[0].message) from None
    if not rules:
        raise ValueError("the brackets name no site")
    return rules[0]._replace(line=line.number)


def _add(grant: Grant, text: str) -> None:
    # No message here may quote the line, since it may hold a secret.
    setting = _SETTING.fullmatch(text)
    found = setting or _HEADER.fullmatch(text)
    if not found:
        raise ValueError(_EXPECTED)
    name, value = found[1].lower(), found[2]
    if value == MASK:
        raise ValueError("no secret is stored for this site and name: type it in place of the asterisks")
    if setting and name == "delay_seconds":
        grant.delay_seconds = _seconds(value)
    elif setting:
        if ":" not in value:
            raise ValueError("write login = user:password")
        grant.headers["Authorization"] = "Basic " + base64.b64encode(value.encode()).decode()
    elif name in _RESERVED_HEADERS:
        raise ValueError(f"the crawler sets {found[1]} itself")
    elif not (value.isascii() and value.isprintable()):
        raise ValueError("a header's value must be plain ASCII")
    else:
        grant.headers[name.title()] = value


def _seconds(value: str) -> float:
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= MAX_DELAY_SECONDS:
        raise ValueError(f"delay_seconds must be a number from 0 to {MAX_DELAY_SECONDS}")
    return seconds
