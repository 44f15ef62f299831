"""Finds the site rules that match a URL, and tells whether two rules cover or overlap each other."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter

from fetcher.rules.globs import GlobMap, PrefixMap, globs_overlap
from fetcher.rules.site_patterns import ANY, DEFAULT_PORT, bare_rule_host, comparable, globs_of, split_port
from fetcher.rules.site_rule import SiteRule

_REMEMBERED_HOSTS = 20_000
_EVERY_PATH = "/*"
_line = attrgetter("line")


class _Paths:
    """The rules that share a host glob and a port. Most are never asked about, so indexes are lazy."""

    def __init__(self) -> None:
        self.everywhere: list[SiteRule] = []
        self.by_glob: dict[str, list[SiteRule]] = {}

    @cached_property
    def globs(self) -> GlobMap[list[SiteRule]]:
        return GlobMap(self.by_glob)

    @cached_property
    def _starts(self) -> PrefixMap[str]:
        return PrefixMap((glob.partition(ANY)[0], glob) for glob in self.by_glob)

    def overlap(self, path: str) -> bool:
        return bool(self.everywhere) or any(
            globs_overlap(path, glob) for glob in self._starts.related(path.partition(ANY)[0])
        )


class _HostRules:
    """The rules of a list that apply to one host and port."""

    __slots__ = ("everywhere", "first", "path_globs")

    def __init__(self, groups: list[_Paths]) -> None:
        self.everywhere = sorted((rule for paths in groups for rule in paths.everywhere), key=_line)
        self.first = self.everywhere[0] if self.everywhere else None
        self.path_globs = [paths.globs for paths in groups if paths.by_glob]

    def matching(self, path: str) -> list[SiteRule]:
        found = self.everywhere.copy()
        for globs in self.path_globs:
            for rules in globs.matching(path):
                found += rules
        if len(found) > 1:
            found.sort(key=_line)
        return found


_NO_RULES = _HostRules([])


class SiteList:
    def __init__(self, rules: Iterable[SiteRule]) -> None:
        self._by_host: dict[str, list[tuple[str, str, SiteRule]]] = {}
        for rule in rules:
            host, port, path = globs_of(rule.pattern)
            self._by_host.setdefault(host, []).append((port, path, rule))
        self._wild_hosts = GlobMap({host: host for host in self._by_host if not _is_plain(host)})
        self._grouped: dict[str, dict[str, _Paths]] = {}
        self._by_authority: dict[str, _HostRules] = {}

    def __bool__(self) -> bool:
        return bool(self._by_host)

    def first_match(self, url: str) -> SiteRule | None:
        """Returns the matching rule with the lowest line."""
        if not self._by_host:
            return None
        _, _, authority, path = url.split("/", 3)
        rules = self._by_authority.get(authority) or self._remember(authority)
        if not rules.path_globs:
            return rules.first
        found = rules.matching(comparable(f"/{path}"))
        return found[0] if found else None

    def all_matches(self, url: str) -> list[SiteRule]:
        _, _, authority, path = url.split("/", 3)
        rules = self._by_authority.get(authority) or self._remember(authority)
        return rules.matching(comparable(f"/{path}") if rules.path_globs else "")

    def covering(self, rule: SiteRule) -> SiteRule | None:
        """Returns the first rule in the list that certainly matches every URL that this one does."""
        host, port, path = globs_of(rule.pattern)
        found = self._rules_for(host, port).matching(path)
        return found[0] if found else None

    def overlaps(self, rule: SiteRule) -> bool:
        """False only if no URL matches both the list and this rule."""
        host, port, path = globs_of(rule.pattern)
        return any(
            (port == other_port or ANY in (port, other_port)) and paths.overlap(path)
            for other_host in self._host_endings.related(_ending(host))
            if _hosts_overlap(host, other_host)
            for other_port, paths in self._by_port(other_host).items()
        )

    @cached_property
    def _host_endings(self) -> PrefixMap[str]:
        return PrefixMap((_ending(host), host) for host in self._by_host)

    def _remember(self, authority: str) -> _HostRules:
        if len(self._by_authority) >= _REMEMBERED_HOSTS:
            self._by_authority.clear()
        host, port = split_port(authority)
        rules = self._by_authority[authority] = self._rules_for(f".{host}", port or DEFAULT_PORT)
        return rules

    def _rules_for(self, host: str, port: str) -> _HostRules:
        names = {host, f".{bare_rule_host(host[1:])}"} if host.startswith(".www.") else {host}
        globs = {*names, *(glob for name in names for glob in self._wild_hosts.matching(name))}
        dot = host.find(".")
        while dot >= 0:
            globs.add(f"*{host[dot:]}")
            if dot and host[0] == ".":
                globs.add(f".*{host[dot:]}")
            dot = host.find(".", dot + 1)
        groups = [
            paths
            for glob in globs
            if glob in self._by_host
            for rule_port, paths in self._by_port(glob).items()
            if rule_port in (ANY, port)
        ]
        return _HostRules(groups) if groups else _NO_RULES

    def _by_port(self, host: str) -> dict[str, _Paths]:
        if host not in self._grouped:
            by_port: dict[str, _Paths] = {}
            for port, path, rule in self._by_host[host]:
                paths = by_port.get(port) or by_port.setdefault(port, _Paths())
                (paths.everywhere if path == _EVERY_PATH else paths.by_glob.setdefault(path, [])).append(rule)
            self._grouped[host] = by_port
        return self._grouped[host]


def _is_plain(host: str) -> bool:
    """Whether the glob is one host or one domain, which a dictionary can find."""
    return ANY not in host or (host.count(ANY) == 1 and host.startswith(("*.", ".*.")))


def _ending(host: str) -> str:
    return host.rpartition(ANY)[2][::-1]


def _hosts_overlap(first: str, second: str) -> bool:
    pairs = ((first, second), (f".www{first}", second), (first, f".www{second}"))
    return any(globs_overlap(*pair) for pair in pairs)
