"""How much of a stored crawl a change of settings can affect."""

from dataclasses import dataclass

from crawladmin.crawls.models import Job
from crawladmin.crawls.settings.options import FRESHNESS_OPTIONS, OPTIONS, CrawlSettings

_WORDS = {"word_filter", "use_word_filter"}
# These govern how to fetch from now on, and say nothing of what is stored.
_FETCHING = {"delay_seconds", "max_gigabytes", "contact", "site_access", "proxy", "ca_file", "keep_filtered"}
_TIMES = {"schedule", "fetch_hours", "time_zone", *FRESHNESS_OPTIONS}


@dataclass(frozen=True, slots=True)
class Reach:
    urls: bool = False  # every URL must be judged again
    words: bool = False  # every page's text must be filtered again

    @classmethod
    def of(cls, old: CrawlSettings, new: CrawlSettings) -> "Reach":
        changed = {name for name in OPTIONS if getattr(old, name) != getattr(new, name)}
        return cls(urls=bool(changed - _WORDS - _FETCHING - _TIMES), words=bool(changed & _WORDS))

    @classmethod
    def unapplied(cls, crawl_id: int) -> "Reach":
        """That of earlier changes which are still being applied."""
        job = Job.objects.filter(crawl_id=crawl_id, kind="apply").exclude(state=Job.State.DONE).first()
        return cls(**job.arguments) if job else cls()

    def __or__(self, other: "Reach") -> "Reach":
        return Reach(self.urls or other.urls, self.words or other.words)
