"""Normalises a site rule to a canonical pattern, and splits that into globs for host, port and path."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from fetcher import urls

ANY = "*"
DEFAULT_PORT = ""

_DOMAIN = "domain:"
_SCHEMES = ("http", "https", "http*", "*")
_PARTS = re.compile(
    r"(?P<domain>domain:)?(?:(?P<scheme>[a-z*][a-z0-9+*-]*)://|//)?"
    r"(?P<host>\[[^\]/]*\]|[^/?:]*)(?::(?P<port>[^/?]*))?(?P<path>.*)",
    re.IGNORECASE,
)
_PLAIN_HOST = re.compile(r"(?:(?!xn--)[a-z0-9*-]{1,63}\.)+[a-z]{2,24}")
_WILD_LABEL = re.compile(r"[a-z0-9*_-]+")
_WWW = re.compile(r"www\.(?!www\.)(?=.*\.)")
_STARS = re.compile(r"\*{2,}")
_NON_ASCII_ESCAPES = re.compile(r"(?:%[89a-f][0-9a-f])+")


class PatternGlobs(NamedTuple):
    host: str  # a glob for the host name with a dot before it, so that `*.ca` takes in `ca`
    port: str  # digits, DEFAULT_PORT or ANY
    path: str  # a glob for the path and query, as `comparable` spells them


def canonical_pattern(site: str) -> str:
    """Raises ValueError, with words for the operator, if the text names no site."""
    parts = _PARTS.fullmatch(site)
    assert parts, "every part is optional"
    domain, scheme, typed_host, typed_port, typed_path = parts.groups()
    if "@" in typed_host or "@" in (typed_port or ""):
        raise ValueError("a site rule may not hold a user name or password")
    if (scheme and scheme.lower() not in _SCHEMES) or typed_host.lower() in ("http", "https"):
        raise ValueError(f"“{site}” is not an http or https address")
    if not typed_host.strip("."):
        raise ValueError("the host name is missing: write a rule such as example.com/docs/ or */docs/")
    host = _canonical_host(ANY + typed_host if typed_host.startswith(".") else typed_host)
    port = ANY if typed_port is None else _canonical_port(typed_port, site)
    return _spell(bool(domain), host if domain else bare_rule_host(host), port, _canonical_path(typed_path))


def is_address_with_no_port(site: str) -> bool:
    """Whether it reads like a URL on the default port, as `example.com/` does and a bare name does not."""
    parts = _PARTS.fullmatch(site)
    return bool(parts and parts["path"] and not parts["domain"] and parts["port"] is None)


def globs_of(pattern: str) -> PatternGlobs:
    is_domain = pattern.startswith(_DOMAIN)
    authority, _, path = pattern[7:].partition("/")  # “domain:” and “http://” are as long
    host, port = split_port(authority)
    if port is None:
        port = ANY
    if host != ANY:
        host = f".{host}" if not is_domain else f".*{host}" if host[0] == "." else f"*.{host}"
    return PatternGlobs(host, port, f"/{path[:-1]}" if path.endswith("$") else f"/{path.removesuffix(ANY)}*")


def split_port(authority: str) -> tuple[str, str | None]:
    if ":" not in authority or authority[-1] == "]":
        return authority, None
    host, _, port = authority.rpartition(":")
    return host, DEFAULT_PORT if port in ("80", "443") else port


def bare_rule_host(host: str) -> str:
    """Strips "www.", unless another follows it or only a suffix would be left."""
    return host[4:] if host.startswith("www.") and _WWW.match(host) else host


def comparable(target: str) -> str:
    """Returns a path and query in lower case, escaped letters included."""
    target = target.lower()
    if "%" not in target:
        return target
    # Browsers escape an apostrophe in a query but not in a path, and a wildcard may span both.
    return _NON_ASCII_ESCAPES.sub(_lower_escaped, target).replace("%27", "'")


def _lower_escaped(escapes: re.Match[str]) -> str:
    letters = unquote(escapes[0], errors="surrogateescape").lower()
    return quote(letters, errors="surrogateescape").lower()


def _spell(is_domain: bool, host: str, port: str, path: str) -> str:
    everywhere = path == "/"
    if host.startswith("*.") and (is_domain or (port == ANY and everywhere)):
        is_domain, host = True, host[1:]
    authority = host if port == ANY else f"{host}:{port or 80}"
    if is_domain and host != ANY and not _is_address(host):
        return f"{_DOMAIN}{authority}{'' if everywhere else path}"
    return f"http://{authority}{'' if everywhere and port == ANY else path}"


def _is_address(host: str) -> bool:
    return host[0] == "[" or (host[-1].isdigit() and host.replace(".", "").isdigit() and host[0] != ".")


def _canonical_host(typed: str) -> str:
    host = typed.lower().removesuffix(".")
    if "**" in host:
        host = _STARS.sub(ANY, host)
    if _PLAIN_HOST.fullmatch(host):
        return host
    if ANY not in host:
        return _ascii_host(host, typed)
    labels = [label if label.isascii() else _ascii_host(label, typed) for label in host.split(".")]
    if not all(_WILD_LABEL.fullmatch(label) for label in labels):
        raise ValueError(f"“{typed}” is not a host name")
    return ".".join(labels)


def _ascii_host(host: str, typed: str) -> str:
    url = None if not host or "\\" in host else urls.normalize(f"http://{host}/")
    if url is None:
        raise ValueError(f"“{typed}” is not a host name")
    return urls.split(url).host


def _canonical_port(typed: str, site: str) -> str:
    if typed == ANY:
        return ANY
    if not re.fullmatch(r"[0-9]{1,5}", typed) or not 0 < int(typed) < 65536:
        raise ValueError(
            f"“{site}” is neither domain:NAME nor an address: after a host, a colon takes a port number"
        )
    return DEFAULT_PORT if int(typed) in (80, 443) else str(int(typed))


def _canonical_path(typed: str) -> str:
    if typed in ("", "/"):
        return "/"
    path = comparable(urls.respell(typed if typed[0] == "/" else f"/{typed}"))
    if ANY not in path:
        return path
    path = _STARS.sub(ANY, path)
    if path.endswith("*$"):
        path = path[:-1]
    # After a dollar sign, the star is what keeps it from meaning the end.
    return path if path.endswith("$*") else path.removesuffix(ANY)
