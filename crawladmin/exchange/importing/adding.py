"""Adding URLs to a crawl's seeds: from a list, from an archive or from visitors."""

from collections.abc import Iterable
from dataclasses import replace

from crawladmin.crawls.settings.fields import MAX_LINES, parse_seeds
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.validation import InvalidSettings, Problem


def new_seeds(settings: CrawlSettings, found: Iterable[str]) -> list[str]:
    """Returns the normalised URLs that are not seeds yet, however the seeds were typed."""
    known = set(parse_seeds(settings.seeds))
    return [url for url in found if url not in known]


def room_for_seeds(settings: CrawlSettings) -> int:
    return MAX_LINES - (settings.seeds.count("\n") + 1 if settings.seeds else 0)


def with_seeds(settings: CrawlSettings, new: list[str]) -> CrawlSettings:
    """Raises InvalidSettings if there is no room for them."""
    if (excess := len(new) - room_for_seeds(settings)) > 0:
        message = f"A crawl may have {MAX_LINES:,} lines of seeds, and this makes {MAX_LINES + excess:,}."
        raise InvalidSettings([Problem("seeds", None, message)])
    return replace(settings, seeds="\n".join(filter(None, [settings.seeds, *new])))
