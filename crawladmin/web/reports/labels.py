"""The title, template and notes of each report table."""

from typing import Any, NamedTuple


class Label(NamedTuple):
    title: str
    template: str  # in reports/tables/
    note: str
    if_empty: str


_EVERY_MATCH = "A URL counts for every line that matches it."
_BY_PARENT = "Each page counts for the seed at the start of its shortest known path."
_WASTE = "Those with the most pages fetched and not kept come first."
_NO_WASTE = "Every fetched page was kept."
YIELD = {
    "allowed": Label("Allowed sites", "rules", _EVERY_MATCH, "This crawl has no allowed sites."),
    "disallowed": Label("Disallowed sites", "rules", _EVERY_MATCH, "This crawl disallows no site."),
    "quotas": Label("Quotas", "rules", _EVERY_MATCH, "This crawl has no quotas."),
    "words": Label(
        "Word rules", "rules", "The pages on which each rule fired.", "This crawl has no word rules."
    ),
    "idle-rules": Label(
        "Never fired", "idle_rules", "Rules that have decided nothing so far.", "No rule is idle."
    ),
    "seeds": Label("Seeds", "seeds", _BY_PARENT, "The seeds are still being queued."),
    "wasteful-seeds": Label("Seeds by waste", "seeds", _WASTE, _NO_WASTE),
    "dead-seeds": Label("Dead seeds", "dead_seeds", "Seeds that lead to no page.", "No seed is dead."),
    "hosts": Label(
        "Hosts", "hosts", "Those with the most fetched pages come first.", "No page is fetched yet."
    ),
    "wasteful-hosts": Label("Hosts by waste", "hosts", _WASTE, _NO_WASTE),
    "broken-links": Label(
        "Broken links",
        "broken_links",
        "Links that are gone, failed or unreachable. Those on the most pages come first.",
        "No stored page holds a broken link.",
    ),
}
COMPARISON = {
    "gained-pages": Label(
        "Pages gained", "pages", "Indexed only in the second crawl.", "No page was gained."
    ),
    "lost-pages": Label("Pages lost", "pages", "Indexed only in the first crawl.", "No page was lost."),
    "gained-hosts": Label(
        "Hosts gained", "host_changes", "Only the second crawl keeps pages of these.", "No host was gained."
    ),
    "lost-hosts": Label(
        "Hosts lost", "host_changes", "Only the first crawl keeps pages of these.", "No host was lost."
    ),
    "changed-hosts": Label(
        "Hosts changed",
        "host_changes",
        "Both keep pages of these, but not the same ones.",
        "No host changed.",
    ),
}


def tables(labels: dict[str, Label], chosen: str, report: dict[str, Any]) -> dict[str, Any]:
    totals = report["summary"]["totals"] if report["summary"] else {}
    return {
        "label": labels.get(chosen),
        "choices": [(name, label, totals.get(name)) for name, label in labels.items()],
    }
