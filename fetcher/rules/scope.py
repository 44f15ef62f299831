"""A crawl's scope: the seeds' folders, hosts or domains, and the allowed sites."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from fetcher import urls
from fetcher.domains import site_of, without_www
from fetcher.reasons import Code, Reason
from fetcher.rules.site_rule import SiteRule, parse_site_rules
from fetcher.rules.sites import SiteList

_OUTSIDE = {
    "folders": Code.OUTSIDE_FOLDERS(),
    "seeds": Code.OUTSIDE_SEEDS(),
    "domains": Code.OUTSIDE_DOMAINS(),
    "allowed": Code.OUTSIDE_ALLOWED(),
}


class Scope:
    def __init__(self, kind: str, seeds: Iterable[str], allowed: SiteList) -> None:
        self.kind = kind
        self.allowed = allowed
        self._folders: dict[str, set[str]] = defaultdict(set)
        for seed in seeds:
            parts = urls.split(seed)
            self._folders[without_www(parts.host)].add(_folder_of(parts.target))
        self._sites = {site_of(host) for host in self._folders} if kind == "domains" else set()

    def is_seed_host(self, host: str) -> bool:
        return without_www(host) in self._folders

    def grant(self, url: str, parts: urls.UrlParts) -> str | None:
        """Returns why the URL is in scope, or None if it is not."""
        if self.kind == "web":
            return "the whole web is in scope"
        if self.kind == "seeds" and self.is_seed_host(parts.host):
            return "on a seed’s host"
        if self.kind == "domains" and site_of(parts.host) in self._sites:
            return "in a seed’s domain"
        if self.kind == "folders" and self._in_seed_folder(parts):
            return "in a seed’s folder"
        rule = self.allowed.first_match(url)
        return f"allowed by {rule.text}" if rule else None

    def overlaps(self, rule: SiteRule) -> bool:
        """Whether some URL that the rule matches may be in scope."""
        return self.kind == "web" or self.allowed.overlaps(rule) or self._seed_sites.overlaps(rule)

    @cached_property
    def _seed_sites(self) -> SiteList:
        names = {"allowed": (), "domains": self._sites}.get(self.kind, self._folders)
        return SiteList(parse_site_rules("\n".join(f"domain:{name}" for name in names)))

    @property
    def refusal(self) -> Reason:
        return _OUTSIDE[self.kind]

    def _in_seed_folder(self, parts: urls.UrlParts) -> bool:
        folders = self._folders.get(without_www(parts.host), ())
        path = parts.target.partition("?")[0].lower() + "/"
        return any(path[: end + 1] in folders for end, character in enumerate(path) if character == "/")


def _folder_of(target: str) -> str:
    """`/docs` is taken for a folder, and `/docs/index.html` for a file in one."""
    folder, _, last = target.partition("?")[0].lower().rpartition("/")
    is_file = not last or ("." in last and last.rpartition(".")[2].isalpha())
    return f"{folder}/" if is_file else f"{folder}/{last}/"
