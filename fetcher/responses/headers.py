"""Response headers as they are stored: with secrets masked for display, and as validators for a revisit."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote

from fetcher.download import Response
from fetcher.rules.access import MASK

Headers = list[tuple[str, str]]
MAX_STORED_LENGTH = 16_384
NOT_MODIFIED = 304

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_SENDABLE = re.compile(r"[!-~][ -~]{0,255}")
# These describe the page or the server, though their names or values may look like secrets.
_DESCRIPTIVE = re.compile(
    r"accept-ranges|access-control-[a-z-]+|age|allow|alt-svc|cache-(control|status)|connection"
    r"|content-(disposition|encoding|language|length|range|security-policy(-report-only)?)"
    r"|cross-origin-[a-z]+-policy|date|etag|expires|keep-alive|last-modified|(permissions|referrer)-policy"
    r"|pragma|retry-after|server|strict-transport-security|transfer-encoding|vary|via|www-authenticate"
    r"|x-((frame|content-type)-options|powered-by|request-id|robots-tag|xss-protection)"
    r"|cf-(ray|cache-status)|surrogate-(control|key)|x-(backend|cache(-hits|-status)?|served-by|version)"
)
_WITH_URLS = ("content-location", "link", "location", "refresh")
# A request header that only asks for a variant of the page.
_NEGOTIATING = re.compile(r"accept(-[a-z]+)?|cache-control|origin|pragma|referer", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r"cookie|auth(?!or(?!i[sz]))|token|secret|session|key(?!word)|[cx]srf|pass[wcp]|credential|signature"
    r"|(?<![a-z])(jwt|otp|pass|pin|pwd|sid|sig)(?![a-z])",
    re.IGNORECASE,
)
# Under any name: a long unbroken run, or a shorter one that mixes letters and digits.
_TOKEN = re.compile(r"[\w+=%-]{20,}|\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{12,}", re.ASCII)
_PARAMETER = re.compile(r"(?<=[?&#])([^=&#\s]{1,100})=([^&#\s>\"]+)")
# A password in an address, and the token of a challenge.
_INLINE_SECRET = re.compile(r"(?<=://)[^\s/:@]*:[^\s/@]+(?=@)|(?:(?<=Negotiate )|(?<=NTLM ))[\w+/=]+")
_CHARSET = re.compile(r"\s*charset=\"?[\w.:-]+\"?\s*", re.IGNORECASE)
_WORD = re.compile(r'[^\s;,="]+')
_SHORTEST_UNMISTAKABLE = 6  # a shorter secret, such as a cookie's "en", turns up in headers by chance
# Every page has nearly the same names.
_is_descriptive = lru_cache(maxsize=1024)(_DESCRIPTIVE.fullmatch)
_is_secret_name = lru_cache(maxsize=1024)(_SECRET_NAME.search)


@dataclass(frozen=True, slots=True)
class Secrets:
    """The credentials that were sent, in lower case and in each encoding in which a server may echo them."""

    long: frozenset[str] = frozenset()
    short: frozenset[str] = frozenset()
    is_complete: bool = True  # false if a request may have carried others, which are no longer known

    def with_headers(self, sent: Iterable[tuple[str, str]]) -> Secrets:
        found = {
            spelling.lower()
            for name, value in sent
            if not _NEGOTIATING.fullmatch(name)
            for part in _secret_parts(name.lower(), value)
            for spelling in (
                part,
                quote(part, safe=""),
                unquote(part),
                part.encode().decode("latin-1"),
                part.replace("/", "\\/"),
            )
            if spelling
        }
        long = {each for each in found if len(each) >= _SHORTEST_UNMISTAKABLE}
        return Secrets(self.long | long, self.short | (found - long), self.is_complete)

    def occur_in(self, value: str, *, short_ones_too: bool = False) -> bool:
        if not (self.long or self.short):
            return False
        value = value.lower()
        if short_ones_too and not self.short.isdisjoint([value, *_WORD.findall(value)]):
            return True
        return any(each in value for each in self.long)


def stored_headers(headers: Headers, secrets: Secrets) -> str:
    """Returns the headers as "Name: value" lines, with secrets masked."""
    cookies = (value.partition(";")[0] for name, value in headers if name.lower() == "set-cookie")
    issued = [value for each in cookies if len(value := _cookie_value(each)) >= _SHORTEST_UNMISTAKABLE]
    lines = (f"{name}: {_cleaned(name.lower(), value, secrets, issued)}" for name, value in headers)
    return "\n".join(lines)[:MAX_STORED_LENGTH]


def conditions_from(answer: Response) -> str:
    """Returns the request headers that make the next visit a conditional GET, as "Name: value" lines."""
    values = {
        _CONDITIONS[key]: value for name, value in answer.headers if (key := name.lower()) in _CONDITIONS
    }
    return "\n".join([f"{name}: {value}" for name, value in values.items() if _SENDABLE.fullmatch(value)])


def is_credential(name: str) -> bool:
    """Whether a request header is a credential. Cookies are not, since public pages set them too."""
    return bool(_is_secret_name(name)) and name.lower() not in ("cookie", "proxy-authorization")


def parse_stored(stored: str) -> Headers:
    return [(name, value) for name, _, value in (line.partition(": ") for line in stored.split("\n") if line)]


def clean_content_type(value: str, secrets: Secrets) -> str:
    """Drops parameters that may hold a secret. The charset stays, since it is needed to read the body."""
    media_type, *parameters = value.split(";")
    is_doubtful = not secrets.is_complete or secrets.occur_in(value)
    return ";".join([media_type, *filter(_CHARSET.fullmatch, parameters)]) if is_doubtful else value


def _cleaned(name: str, value: str, secrets: Secrets, issued: list[str]) -> str:
    if name == "content-type":
        return clean_content_type(value, secrets)
    if secrets.occur_in(value):
        return MASK
    is_plain = _is_descriptive(name) or name in _WITH_URLS
    if not is_plain and (_looks_secret(name, value, secrets) or any(cookie in value for cookie in issued)):
        return MASK
    if "://" in value or name == "www-authenticate":
        value = _INLINE_SECRET.sub(MASK, value)
    if "=" in value:
        value = _PARAMETER.sub(lambda found: _cleaned_parameter(found[1], found[2], secrets), value)
    return value


def _cleaned_parameter(name: str, value: str, secrets: Secrets) -> str:
    return f"{name}={MASK if _looks_secret(name, value, secrets) else value}"


def _looks_secret(name: str, value: str, secrets: Secrets) -> bool:
    return bool(
        not secrets.is_complete
        or _is_secret_name(name)
        or _TOKEN.search(value)
        or secrets.occur_in(value, short_ones_too=True)
    )


def _cookie_value(pair: str) -> str:
    return pair.partition("=")[2].strip(' "') or pair.strip()


def _secret_parts(name: str, value: str) -> list[str]:
    if name == "cookie":
        return [_cookie_value(pair) for pair in value.split(";")]
    scheme, _, credentials = value.partition(" ")
    if not (name.endswith("authorization") and credentials):
        return [value, *(word for word in _WORD.findall(value) if len(word) >= _SHORTEST_UNMISTAKABLE)]
    parts = [credentials, *_WORD.findall(credentials)]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            login = base64.b64decode(credentials).decode()
            parts += [login, login.partition(":")[2]]
    return parts
