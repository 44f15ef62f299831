"""The template tag that links a count in the yield report to the URLs that it counts."""

from typing import Any

from django import template

from crawladmin.reports.analysis.tables import Row
from crawladmin.web.shared.tags import linked_count
from fetcher.outcomes import Outcome

register = template.Library()
_SELECTIONS = {
    "urls": "",
    "queued": Outcome.QUEUED.value,
    "fetched": "fetched",
    "kept": Outcome.INDEXED.value,
}


def list_filter(row: Row, column: str, summary: dict[str, Any]) -> dict[str, str] | None:
    """Returns the URL list's filter for exactly these URLs, or None if there is no such filter."""
    count, outcomes = row[column], summary.get("outcomes", {})  # reports of version 0.1.0 lack them
    is_all_of_row = count == row.get("urls")
    if column == "fetched" and row.get("kind") == "disallowed":
        # The list has these pages under the outcome `disallowed`, with the URLs that were never fetched.
        return list_filter(row, "urls", summary) if is_all_of_row else None
    if row.get("listed_by"):
        return {**row["listed_by"], "outcome": _SELECTIONS[column]}
    # A row's URLs are a subset of the crawl's, so equal counts mean the same URLs.
    totals = summary | {"urls": sum(outcomes.values()), "queued": outcomes.get(Outcome.QUEUED)}
    if count == totals[column]:
        return {"outcome": _SELECTIONS[column]}
    if is_all_of_row and count == outcomes.get(row.get("shared_outcome")):
        return {"outcome": row["shared_outcome"]}
    return None


@register.simple_tag(takes_context=True)
def yield_count(context: template.Context, row: Row, column: str) -> str:
    """Renders a count, as a link if the URL list can show its URLs."""
    return linked_count(row[column], context["crawl"], list_filter(row, column, context["summary"]))
