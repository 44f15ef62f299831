"""A crawl's tabs, and the screens under each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tab:
    label: str
    route: str
    other_routes: tuple[str, ...] = ()  # the routes of screens that have no link of their own in the tabs
    parts: tuple[Tab, ...] = ()

    def contains(self, route: str) -> bool:
        return route in (self.route, *self.other_routes) or any(part.contains(route) for part in self.parts)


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


def tabs_for(route: str) -> dict[str, object]:
    """Returns all tabs, and the tab and sub-tab that contain the route."""
    tab = _containing(route, CRAWL_TABS)
    return {"tabs": CRAWL_TABS, "tab": tab, "part": _containing(route, tab.parts) if tab else None}


def _containing(route: str, tabs: tuple[Tab, ...]) -> Tab | None:
    return next((tab for tab in tabs if tab.contains(route)), None)
