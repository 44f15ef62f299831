"""Site rules drafted from a URL, and the fixes that add them."""

from collections.abc import Iterable

from crawladmin.crawls.models import Crawl, Quota
from crawladmin.tuning.advice import Fix
from fetcher import urls
from fetcher.rules.lines import Line
from fetcher.rules.site_rule import parse_site_rule


def exact_line(url: str) -> str:
    """A rule for this URL. It also matches the other scheme, the www. twin and any letter case."""
    # The scheme means nothing, and leaving it out makes room for the $.
    return f"{url if len(url) < urls.MAX_URL_LENGTH else url.partition('://')[2]}$"


def wildcard_warning(texts: Iterable[str]) -> str:
    """Empty unless a rule drafted from one of these URLs would match more than it seems to."""
    if starred := next((text for text in texts if "*" in text), None):
        return (
            f"{starred} holds a *, which a rule reads as any run of characters. "
            "Check in the preview that no other pages leave with it."
        )
    return ""


def host_line(host: str) -> str:
    return f"http://{host}"


def ways_to_disallow(url: str) -> list[Fix]:
    """The narrowest first."""
    parts = urls.split(url)
    folder = parts.target.partition("?")[0].rpartition("/")[0]
    lines = {
        "Disallow this URL": exact_line(url),
        "Disallow its folder": f"{parts.origin}{folder}/" if folder else "",
        "Disallow its host": host_line(parts.host),
    }
    return [Fix(label, "disallowed", line) for label, line in lines.items() if line]


def quota_fixes(crawl: Crawl, site: str, per_hour: int) -> list[Fix]:
    """Sets a quota, and removes others of its sites, since the strictest would hold. Raises ValueError."""
    pattern = parse_site_rule(Line(1, site), quotas=True).pattern
    line = f"{site.partition('#')[0].strip()}#{per_hour}"
    others = Quota.objects.filter(crawl=crawl, pattern=pattern).exclude(text=line)
    return [
        *(Fix("", "disallowed", other.text, removes=True) for other in others),
        Fix("", "disallowed", line),
    ]
