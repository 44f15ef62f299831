"""Normalises URLs by the WHATWG URL standard. Everywhere else, a URL is a string that came from here."""

import re
import string
from typing import NamedTuple

import can_ada

MAX_URL_LENGTH = 2048

# Only names that never choose the content: `sid`, `ref` and `source` sometimes do.
_TRACKING_NAME = re.compile(
    r"utm_\w+|mtm_\w+|pk_(campaign|kwd|source|medium)|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid"
    r"|fbclid|msclkid|yclid|twclid|ttclid|igshid|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid",
    re.IGNORECASE,
)
_SESSION_PAIR = re.compile(r"(sid|sessid|session_?id)=(?=.*\d)(?=.*[a-z])[0-9a-z_-]{16,}", re.IGNORECASE)
_PATH_SESSION = re.compile(r";(jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
# An escape, or a character that may not stand bare in a request line.
_RESPELLABLE = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?-]")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_HOST = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}|\[[0-9a-f:.]+\]")
# Most links are already spelled our way, and one match is cheaper than a parse.
PLAIN_PATH = r"(?:/(?![./])[A-Za-z0-9._~-]*+)++"
_PLAIN_NAME = r"(?:(?!xn--)[a-z0-9-]{1,63}\.){1,3}[a-z]{2,24}"
_PLAIN_ADDRESS = r"(?:(?:1[0-9]{2}|[1-9]?[0-9])\.){3}(?:1[0-9]{2}|[1-9]?[0-9])"
_PLAIN_PORT = r"(?::(?:[1-9][0-9]{3}|[1-5][0-9]{4}))?"
_PLAIN = re.compile(rf"https?://(?:{_PLAIN_NAME}|{_PLAIN_ADDRESS}){_PLAIN_PORT}{PLAIN_PATH}")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
# A browser would take the first word of `/docs/` or `http//example.com` for the host.
_NO_HOST = re.compile(r"/(?!/)|\\|https?//", re.IGNORECASE)


class UrlParts(NamedTuple):
    origin: str  # scheme, host and port, with no closing slash
    host: str
    target: str  # path and query


def normalize(href: str, base: str | None = None) -> str | None:
    """Returns the http(s) URL that a browser would request, less tracking and session ids, or None."""
    if _PLAIN.fullmatch(href):
        return href
    try:
        parsed = can_ada.parse(href) if base is None else can_ada.parse(base) + href
    except ValueError, TypeError:
        return None
    host = parsed.hostname.removesuffix(".")
    if parsed.protocol not in ("http:", "https:") or len(host) > 253 or not _HOST.fullmatch(host):
        return None
    port = f":{parsed.port}" if parsed.port else ""
    path, sessions = _PATH_SESSION.subn("", respell(parsed.pathname))
    url = f"{parsed.protocol}//{host}{port}{path}{_clean_query(parsed.search)}"
    # What a session id leaves behind may be a dot segment.
    return normalize(url) if sessions else url


def from_typed(text: str) -> str:
    """Normalises a URL that a person typed, perhaps with no scheme. Raises ValueError if it is none."""
    text = text.strip()
    if len(text) <= MAX_URL_LENGTH and _PLAIN.fullmatch(text):
        return text
    # First, since the other messages quote the text.
    if re.match(r"(?!mailto:)([a-z]+:/+|//)?[^/?#]*@", text, re.IGNORECASE):
        raise ValueError("an address may not hold a user name or password: put them under Site Access")
    if re.match(r"[^/?#]*\s|\S+\s+https?://", text):
        raise ValueError(f"“{text}” is not one web address: write one on each line")
    url = normalize(text if _SCHEME.match(text) else f"http://{text.removeprefix('//')}")
    if url is None or _NO_HOST.match(text):
        raise ValueError(f"“{text}” is not an http or https address")
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"the address is longer than {MAX_URL_LENGTH:,} characters")
    return url


def split(url: str) -> UrlParts:
    host_start = url.index("/") + 2
    path_start = url.index("/", host_start)
    authority = url[host_start:path_start]
    host = authority if authority[-1] == "]" else authority.rsplit(":", 1)[0]
    return UrlParts(url[:path_start], host, url[path_start:])


def respell(target: str) -> str:
    """Normalises percent-encoding: a path or query gets exactly the escapes it needs, in upper case."""
    return _RESPELLABLE.sub(_respell_one, target)


def _respell_one(match: re.Match[str]) -> str:
    found = match[0]
    if len(found) == 1:
        return "".join(f"%{byte:02X}" for byte in found.encode(errors="replace"))
    character = chr(int(found[1:], 16))
    return character if character in _UNRESERVED else found.upper()


def _clean_query(search: str) -> str:
    if not search:
        return ""
    kept = [pair for pair in respell(search[1:]).split("&") if pair and not _is_tracking(pair)]
    return "?" + "&".join(kept) if kept else ""


def _is_tracking(pair: str) -> bool:
    return bool(_TRACKING_NAME.fullmatch(pair.partition("=")[0]) or _SESSION_PAIR.fullmatch(pair))
