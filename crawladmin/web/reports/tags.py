"""Which filter of the URL list gives the URLs behind a number of the yield report."""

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
    """None unless there is one. A row's URLs are part of the crawl's, so as many as those are the same."""
    count, outcomes = row[column], summary.get("outcomes", {})  # reports of version 0.1.0 lack them
    is_all_of_row = count == row.get("urls")
    if column == "fetched" and row.get("kind") == "disallowed":
        # The list has these pages under the outcome `disallowed`, with the URLs that were never fetched.
        return list_filter(row, "urls", summary) if is_all_of_row else None
    if row.get("listed_by"):
        return {**row["listed_by"], "outcome": _SELECTIONS[column]}
    totals = summary | {"urls": sum(outcomes.values()), "queued": outcomes.get(Outcome.QUEUED)}
    if count == totals[column]:
        return {"outcome": _SELECTIONS[column]}
    if is_all_of_row and count == outcomes.get(row.get("shared_outcome")):
        return {"outcome": row["shared_outcome"]}
    return None


@register.simple_tag(takes_context=True)
def yield_count(context: template.Context, row: Row, column: str) -> str:
    """A number of the yield report, which is a link if the URL list can give its URLs."""
    return linked_count(row[column], context["crawl"], list_filter(row, column, context["summary"]))
