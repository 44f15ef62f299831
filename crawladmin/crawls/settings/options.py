"""Every option of a crawl, declared once with its default, its validation and its help."""

from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

from django import forms

from crawladmin.crawls.settings.fields import (
    PROXY_PASSWORD,
    CertificatesField,
    ContactField,
    LinesField,
    ListField,
    ProxyField,
    TimeZoneField,
    parse_boosts,
    parse_networks,
    parse_seeds,
)
from crawladmin.crawls.settings.times import parse_hours, parse_schedule
from fetcher.documents.formats import FORMATS
from fetcher.rules.access import MASK, MAX_DELAY_SECONDS, SiteAccess, mask_secrets
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.words import WordFilter
from fetcher.stored import from_stored

_LARGEST = 2**31 - 1


def option[T](default: T, form_field: forms.Field, label: str, help: str, *, required: bool = False) -> T:
    form_field.label, form_field.help_text, form_field.required = label, help, required
    form_field.initial = default
    if isinstance(form_field, forms.ChoiceField):
        names = ", ".join(str(name) for name, _ in form_field.widget.choices)
        form_field.error_messages["invalid_choice"] = f"“%(value)s” is not one of: {names}."
    form_field.widget.is_required = required
    return field(default=default, metadata={"field": form_field})


# `option` returns a dataclass field, which ruff cannot see.
@dataclass(frozen=True)
class CrawlSettings:
    seeds: str = option(
        "",
        ListField(parse_seeds),
        "Seed Sites",
        "Where the crawl starts: one page, sitemap or feed on each line. A missing scheme means http://.",
        required=True,
    )
    scope: str = option(
        "seeds",
        forms.ChoiceField(
            choices=[
                ("folders", "The seeds’ folders, and the allowed sites"),
                ("seeds", "The seeds’ hosts, and the allowed sites"),
                ("domains", "The seeds’ whole domains, and the allowed sites"),
                ("allowed", "Only the allowed sites"),
                ("web", "No restriction: the whole web"),
            ]
        ),
        "Restrict Sites By Url",
        "Where the crawl may go. A seed’s host includes its www. twin.",
    )
    allowed: str = option(
        "",
        ListField(parse_site_rules),
        "Allowed To Crawl Sites",
        "One site rule on each line: domain:ca for a domain and all under it, or example.com/docs/ for "
        "URLs that start so. * is any run of characters, and $ the end.",
    )
    disallowed: str = option(
        "",
        ListField(partial(parse_site_rules, quotas=True)),
        "Disallowed Sites/Sites with Quotas",
        "Site rules that are never fetched, even if allowed. Add #100 to a line to fetch at most 100 of its "
        "URLs an hour instead; the rest wait.",
    )
    word_filter: str = option(
        "",
        LinesField(WordFilter, max_lines=50_000),
        "Word Filter",
        "Rules of the form conditions:actions. -canada,-quebec:NOPROCESS drops pages that have neither word. "
        "A [domain:example.org] header limits the rules after it to those sites.",
    )
    use_word_filter: bool = option(
        True, forms.BooleanField(), "Use the word filter", "Switched off, its rules are kept but do nothing."
    )
    keep_filtered: bool = option(
        True,
        forms.BooleanField(),
        "Keep filtered pages",
        "Store the pages that NOPROCESS drops, so that a looser rule can bring them back without fetching.",
    )
    delay_seconds: float = option(
        1.0,
        forms.FloatField(min_value=0, max_value=MAX_DELAY_SECONDS),
        "Pause in seconds",
        "The least pause after a host’s response; longer for a slow host. 0 is for your own servers. "
        "Crawl-delay always holds.",
    )
    max_depth: int | None = option(
        None,
        forms.IntegerField(min_value=0, max_value=_LARGEST),
        "Depth limit",
        "The most links to follow from a seed. 0 fetches the seeds alone.",
    )
    max_pages: int | None = option(
        None,
        forms.IntegerField(min_value=1, max_value=_LARGEST),
        "Page limit",
        "The most pages to fetch, kept or not. Errors, redirects, sitemaps and feeds do not count.",
    )
    max_pages_per_host: int | None = option(
        None,
        forms.IntegerField(min_value=1, max_value=_LARGEST),
        "Page limit for each host",
        "The most pages to fetch from one host.",
    )
    max_gigabytes: float | None = option(
        None,
        forms.FloatField(min_value=0.000001),
        "Disk limit in gigabytes",
        "The crawl pauses when its stored pages reach this size.",
    )
    order: str = option(
        "breadth",
        forms.ChoiceField(choices=[("breadth", "Breadth first"), ("importance", "Page importance")]),
        "Crawl order",
        "Which of a host’s URLs come first: those nearest a seed, or those with the most link credit.",
    )
    file_types: tuple[str, ...] = option(
        FORMATS,
        forms.MultipleChoiceField(
            choices=[(name, name) for name in FORMATS], widget=forms.CheckboxSelectMultiple
        ),
        "File types",
        "The formats to download and index. Sitemaps and feeds are always read.",
        required=True,
    )
    skip_query_urls: bool = option(
        False,
        forms.BooleanField(),
        "Skip URLs with a query string",
        "Refuse every URL with a ?, seeds aside.",
    )
    not_traps: str = option(
        "", ListField(parse_site_rules), "Not traps", "Site rules for URLs that are never refused as a trap."
    )
    not_mirrors: str = option(
        "",
        ListField(parse_site_rules),
        "Not mirrors",
        "Site rules for hosts that are crawled even if they mirror another.",
    )
    schedule: str = option(
        "",
        ListField(parse_schedule, max_lines=100),
        "Schedule",
        "When to start the crawl, or revisit all its pages, as in: refresh daily at 03:00, "
        "refresh day 1 at 03:00, start mon,thu at 22:00, or start 2030-01-31 at 08:00.",
    )
    fetch_hours: str = option(
        "",
        ListField(parse_hours, max_lines=100),
        "Fetching hours",
        "Requests are sent only at these times, as in: 22:00-06:00, mon-fri 09:00-17:00, or weekends. "
        "Left empty, at any time.",
    )
    time_zone: str = option(
        "UTC",
        TimeZoneField(),
        "Time zone",
        "That of the schedule and the fetching hours, such as America/Toronto. Daylight saving is followed.",
    )
    stay_fresh: bool = option(
        False,
        forms.BooleanField(),
        "Stay fresh",
        "Keep revisiting fetched pages, the important and changeable ones most often, and keep polling "
        "feeds. The crawl then never finishes.",
    )
    cycle_days: int = option(
        30,
        forms.IntegerField(min_value=1, max_value=3650),
        "Base cycle in days",
        "The base layer is split into this many segments, and one is visited each day.",
    )
    base_budget: int | None = option(
        None,
        forms.IntegerField(min_value=0, max_value=_LARGEST),
        "Base layer budget",
        "The most revisits a day. Left empty, each day’s segment is visited whole.",
    )
    daily_budget: int | None = option(
        None,
        forms.IntegerField(min_value=0, max_value=_LARGEST),
        "Daily layer budget",
        "The most revisits a day. Left empty, one for every 20 pages, and those of pinned pages.",
    )
    realtime_budget: int | None = option(
        None,
        forms.IntegerField(min_value=0, max_value=_LARGEST),
        "Real-time layer budget",
        "The most revisits a day. Left empty, one for every 20 pages, and those of pinned pages.",
    )
    realtime_sites: str = option(
        "",
        ListField(parse_site_rules),
        "Pinned to the real-time layer",
        "Site rules for pages to revisit at least every three hours. Of several pins, the longest wins.",
    )
    daily_sites: str = option(
        "", ListField(parse_site_rules), "Pinned to the daily layer", "Site rules for pages to revisit daily."
    )
    base_sites: str = option(
        "",
        ListField(parse_site_rules),
        "Pinned to the base layer",
        "Site rules for pages to revisit only once in a cycle.",
    )
    favoured: str = option(
        "",
        ListField(parse_boosts, max_lines=1000),
        "Favoured categories",
        "One on each line: news (hosts that serve a feed), language:fr or type:pdf. Each that fits a page "
        "multiplies its score by 4.",
    )
    feed_minutes: float = option(
        10.0,
        forms.FloatField(min_value=0.1, max_value=10_080),
        "Minutes between polls of a feed",
        "For feeds among the seeds. One that the crawl finds is polled between this often and daily.",
    )
    contact: str = option(
        "",
        ContactField(),
        "Contact address",
        "Shown to site owners in the User-Agent. Left empty, the installation’s is used.",
    )
    site_access: str = option(
        "",
        LinesField(SiteAccess, max_lines=50_000),
        "Site Access",
        "Under a [site rule] header: lines such as Cookie: a=b, login = user:password and delay_seconds = 5. "
        "Saved secrets show as asterisks, and are kept if you leave those.",
    )
    private_networks: str = option(
        "",
        ListField(parse_networks, max_lines=1000),
        "Private networks",
        "Private addresses that may be fetched, such as 10.0.0.0/8. All others are refused.",
    )
    proxy: str = option(
        "",
        ProxyField(),
        "Proxy",
        "Send every request through this HTTP proxy. It resolves the names, so only literal private "
        "addresses and localhost can be refused.",
    )
    ca_file: str = option(
        "",
        CertificatesField(),
        "CA file",
        "A PEM file, on each worker’s machine, of certificate authorities to trust beside the public ones.",
    )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """Reads stored or validated values. It ignores unknown keys, and gives missing ones defaults."""
        return from_stored(cls, values | {"file_types": tuple(values.get("file_types", FORMATS))})

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"file_types": list(self.file_types)}

    def masked(self) -> Self:
        """Returns a copy with its secrets masked, for screens, exports and history."""
        proxy = PROXY_PASSWORD.sub(rf"\1:{MASK}@", self.proxy)
        return replace(self, site_access=mask_secrets(self.site_access), proxy=proxy)


OPTIONS: dict[str, forms.Field] = {each.name: each.metadata["field"] for each in fields(CrawlSettings)}
FRESHNESS_OPTIONS = (
    "stay_fresh",
    "cycle_days",
    "base_budget",
    "daily_budget",
    "realtime_budget",
    "realtime_sites",
    "daily_sites",
    "base_sites",
    "favoured",
    "feed_minutes",
)
# These reach into the server's own network and disk.
ADMINISTRATOR_OPTIONS = ("private_networks", "proxy", "ca_file")
