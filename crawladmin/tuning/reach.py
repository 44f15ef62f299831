"""How much of a stored crawl a change of settings can affect."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from crawladmin.crawls.models import Job
from crawladmin.crawls.settings.fields import parse_seeds
from crawladmin.crawls.settings.options import FRESHNESS_OPTIONS, OPTIONS, CrawlSettings
from fetcher import urls
from fetcher.domains import site_of, without_www
from fetcher.rules.lines import entry_lines
from fetcher.rules.site_patterns import canonical_pattern
from fetcher.rules.site_rule import SiteRule, parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.stored import from_stored

MAX_SITES = 5000  # past this, every URL is judged again
_WORDS = {"word_filter", "use_word_filter"}
# These govern how to fetch from now on, and say nothing of what is stored.
_FETCHING = {"delay_seconds", "max_gigabytes", "contact", "proxy", "ca_file", "keep_filtered"}
_TIMES = {"schedule", "fetch_hours", "time_zone", *FRESHNESS_OPTIONS}


def _patterns_of_rules(lines: str) -> Iterable[str]:
    return (rule.pattern for rule in parse_site_rules(lines, quotas=True))


def _patterns_of_seeds(lines: str) -> Iterable[str]:
    """A seed sets the scope for its whole domain at most."""
    hosts = {urls.split(seed).host for seed in parse_seeds(lines)}
    names = {*map(site_of, hosts), *map(without_www, hosts)}
    return (canonical_pattern(f"domain:{name}") for name in names)


# A line of one of these lists has no say on a URL outside its patterns.
_LISTS = {
    "seeds": _patterns_of_seeds,
    **dict.fromkeys(("allowed", "disallowed", "not_traps", "not_mirrors"), _patterns_of_rules),
}


@dataclass(frozen=True, slots=True)
class Reach:
    urls: bool = False  # every URL must be judged again
    words: bool = False  # every page's text must be filtered again
    sites: frozenset[str] = frozenset()  # short of every URL, the patterns of those to be judged again

    @classmethod
    def of(cls, old: CrawlSettings, new: CrawlSettings) -> Reach:
        changed = {name for name in OPTIONS if getattr(old, name) != getattr(new, name)}
        words = bool(changed & _WORDS)
        if changed.difference(_WORDS, _FETCHING, _TIMES, _LISTS):
            return cls(urls=True, words=words)
        reach = cls(words=words)
        for name in changed.intersection(_LISTS):
            reach |= cls.of_list(getattr(old, name), getattr(new, name), _LISTS[name])
        return reach

    @classmethod
    def of_list(
        cls, old: str, new: str, patterns_of: Callable[[str], Iterable[str]] = _patterns_of_rules
    ) -> Reach:
        lines = _changed_lines(old, new)
        if len(lines) > MAX_SITES:
            return cls(urls=True)
        return cls(sites=frozenset(patterns_of("\n".join(lines))))

    @classmethod
    def of_job(cls, job: Job) -> Reach:
        return from_stored(cls, job.arguments | {"sites": frozenset(job.arguments.get("sites", ()))})

    @classmethod
    def unapplied(cls, crawl_id: int) -> Reach:
        """The reach of earlier changes that are still being applied."""
        job = Job.objects.filter(crawl_id=crawl_id, kind="apply").exclude(state=Job.State.DONE).first()
        return cls.of_job(job) if job else cls()

    def as_arguments(self) -> dict[str, Any]:
        return {"urls": self.urls, "words": self.words, "sites": sorted(self.sites)}

    def url_test(self) -> Callable[[str], object]:
        """Tells from a URL's spelling whether it must be judged again."""
        if self.urls:
            return bool
        return SiteList(SiteRule(pattern, pattern, None, 0) for pattern in self.sites).first_match

    def __or__(self, other: Reach) -> Reach:
        sites, words = self.sites | other.sites, self.words or other.words
        if self.urls or other.urls or len(sites) > MAX_SITES:
            return Reach(True, words)
        return Reach(False, words, sites)


def _changed_lines(old: str, new: str) -> set[str]:
    """Lines added, removed or moved. The order counts, since the first line that matches is the reason."""
    before, after = (dict.fromkeys(line.text for line in entry_lines(text)) for text in (old, new))
    places = zip(filter(after.__contains__, before), filter(before.__contains__, after), strict=True)
    return (before.keys() ^ after.keys()) | {was for was, now in places if was != now}
