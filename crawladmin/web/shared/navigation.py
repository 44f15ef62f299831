"""A crawl's tabs, and which of them each screen stands under."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tab:
    label: str
    route: str
    leads_to: tuple[str, ...] = ()  # the routes of screens that have no link of their own in the tabs
    parts: tuple[Tab, ...] = ()

    def holds(self, route: str) -> bool:
        return route in (self.route, *self.leads_to) or any(part.holds(route) for part in self.parts)


def _group(label: str, *parts: Tab) -> Tab:
    return Tab(label, parts[0].route, parts=parts)


CRAWL_TABS = (
    Tab("Dashboard", "dashboard", ("archive-import",)),
    Tab("Pages and URLs", "urls", ("url", "explain", "review")),
    Tab("Search", "crawl-search", ("corrections", "correct")),
    _group(
        "Hosts",
        Tab("All hosts", "hosts", ("host",)),
        Tab("Queue", "queues", ("queue",)),
        Tab("Traps and mirrors", "findings"),
    ),
    _group(
        "Freshness",
        Tab("Layers", "freshness", ("layer", "hold")),
        Tab("Changes", "changes", ("difference",)),
    ),
    _group("Reports", Tab("Yield", "yield"), Tab("Suggestions", "suggestions"), Tab("Compare", "compare")),
    _group(
        "Options",
        Tab("Current", "options", ("preview", "import", "sift", "suggested-sites")),
        Tab("History", "history", ("purge",)),
    ),
)


@dataclass(frozen=True, slots=True)
class Place:
    tabs: tuple[Tab, ...]
    tab: Tab | None
    part: Tab | None


def place_of(route: str) -> Place:
    tab = _holding(route, CRAWL_TABS)
    return Place(CRAWL_TABS, tab, _holding(route, tab.parts) if tab else None)


def _holding(route: str, tabs: tuple[Tab, ...]) -> Tab | None:
    return next((tab for tab in tabs if tab.holds(route)), None)
