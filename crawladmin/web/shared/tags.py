"""Filters and tags that every template has, with no `load`."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from django import template
from django.forms import BoundField
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from crawladmin import wording
from crawladmin.crawling.freshness.holds import warning_of
from crawladmin.crawls.models import Crawl, Installation, RemovalHold, Submission
from crawladmin.crawls.reasons import queue_waits_for, reason_of
from crawladmin.crawls.settings.difference import in_words
from crawladmin.db import clock
from crawladmin.reports.live.host_list import Counts
from crawladmin.search.models import PublicSearch
from crawladmin.web.shared.navigation import tabs_for
from crawladmin.wording import time_of_day
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english
from fetcher.rules.lines import written_lines
from fetcher.rules.restrictions import Restriction

register = template.Library()
register.filter("size", wording.size)
register.filter("duration", wording.duration)
register.filter("time_of_day", time_of_day)
register.filter("outcome_label", wording.outcome_label)
register.filter("job_label", wording.job_label)
register.filter("reason", reason_of)
register.filter(in_english)
register.filter("waits_for", queue_waits_for)
register.simple_tag(in_words)
register.simple_tag(tabs_for)


@register.filter
def ago(at: float | datetime) -> str:
    seconds = at.timestamp() if isinstance(at, datetime) else at
    moment = timezone.localtime(datetime.fromtimestamp(seconds, UTC))
    age = clock.now() - seconds
    text = "just now" if age < 2 else f"{wording.duration(age)} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%Y-%m-%d %H:%M:%S %Z}", text
    )


@register.filter
def outward_link(url: str) -> str:
    """Links to a crawled URL. Anything but http and https stays text."""
    if not url.startswith(("http://", "https://")) or urls.normalize(url) is None:
        return format_html("{}", url)
    return format_html('<a href="{0}" rel="noopener noreferrer nofollow">{0}</a>', url)


@register.filter
def badge(outcome: str) -> str:
    label = wording.outcome_label(outcome)
    return format_html('<span class="badge {}">{}</span>', wording.group_of(outcome), label)


@register.filter
def line_errors(field: BoundField) -> list[dict[str, object]]:
    """Returns each error of a field, with the number and text of the line that caused it."""
    errors = field.errors.as_data()
    numbers = [(error.params or {}).get("line") for error in errors]
    typed = {line.number: line.text for line in written_lines(field.value())} if any(numbers) else {}
    return [
        {"line": number, "text": typed.get(number or 0, ""), "message": " ".join(error.messages)}
        for number, error in zip(numbers, errors, strict=True)
    ]


@register.filter
def privacy(restriction: int) -> str:
    causes = {Restriction.AUTHENTICATED: "a login", Restriction.PRIVATE_ADDRESS: "a private address"}
    named = " and ".join(causes[flag] for flag in Restriction(restriction))
    return f"It comes from, or by way of, {named}. By default, public search leaves it out."


@register.simple_tag
def link(route: str, crawl: Crawl, **query: object) -> str:
    """Returns the URL of one of a crawl's screens. Empty values are left out of the query."""
    encoded = urlencode({name: value for name, value in query.items() if value})
    return reverse(route, args=[crawl.pk]) + (f"?{encoded}" if encoded else "")


@register.simple_tag
def default_crawl_id() -> int | None:
    return Installation.get().default_crawl_id


@register.simple_tag
def public_crawl_id() -> int | None:
    return PublicSearch.served_crawl_id()


@register.simple_tag
def takes_suggestions() -> bool:
    return Installation.get().takes_suggestions


@register.simple_tag
def submission_count() -> int:
    return Submission.objects.count()


@register.simple_tag
def held_hosts(crawl: Crawl) -> list[tuple[RemovalHold, str]]:
    """Returns the ten largest removal holds, each with its warning."""
    holds = crawl.holds.filter(state=RemovalHold.State.HELD).defer("sample").order_by("-size")
    return [(hold, warning_of(hold)) for hold in holds[:10]]


@register.simple_tag
def count_link(count: int, crawl: Crawl, outcome: str, host: str = "") -> str:
    """Renders a count as a link to the URLs that it counts."""
    return linked_count(count, crawl, {"host": host, "outcome": outcome})


def linked_count(count: int, crawl: Crawl, wanted: dict[str, str] | None) -> str:
    if not count:
        return mark_safe('<span class="muted">0</span>')
    if wanted is None:
        return f"{count:,}"
    return format_html('<a href="{}">{}</a>', link("urls", crawl, **wanted), f"{count:,}")


@register.inclusion_tag("shared/outcomes.html")
def outcome_bars(crawl: Crawl, counts: Counts) -> dict[str, object]:
    groups = {
        wording.GROUP_LABELS[group]: [
            (each.value, counts.tally[each], group) for each in outcomes if counts.tally[each]
        ]
        for group, outcomes in wording.GROUPS.items()
    }
    most = max(counts.tally[outcome] for outcome in Outcome)
    return {"crawl": crawl, "host": counts.host, "groups": groups.items(), "most": most}
