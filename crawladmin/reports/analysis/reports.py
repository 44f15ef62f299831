"""The reports as JSON-ready values. Reading one asks for a newer one when it is missing or out of date."""

from typing import Any

from crawladmin.crawls.models import Crawl, Report
from crawladmin.reports.analysis.broken_links import name_holders
from crawladmin.reports.analysis.staleness import current_report
from crawladmin.reports.analysis.tables import read_table

RULE_TABLES = ("allowed", "disallowed", "quotas", "words", "idle-rules")
YIELD_TABLES = (
    *RULE_TABLES,
    "seeds",
    "wasteful-seeds",
    "dead-seeds",
    "hosts",
    "wasteful-hosts",
    "broken-links",
)
COMPARISON_TABLES = ("gained-pages", "lost-pages", "gained-hosts", "lost-hosts", "changed-hosts")


def yield_report(crawl: Crawl, table: str = "", find: str = "", after: str = "") -> dict[str, Any]:
    """Returns the yield report, with one page of `table` if that names one of YIELD_TABLES."""
    answer = _answer(*current_report(crawl.pk), table, find, after)
    if table == "broken-links" and answer["table"]:
        name_holders(answer["table"]["rows"])
    return answer


def suggestions(crawl: Crawl, find: str = "", after: str = "") -> dict[str, Any]:
    """`find` and `after` are for the outside hosts, which are many."""
    report, status = current_report(crawl.pk)
    return {
        "status": status,
        "summary": report and report.summary,
        "floods": report and read_table(report, "floods"),
        "traps": report and read_table(report, "traps"),
        "outside_hosts": report and read_table(report, "outside-hosts", find, after),
    }


def comparison(
    crawl: Crawl, other: Crawl, table: str = "", find: str = "", after: str = ""
) -> dict[str, Any]:
    """Returns what `other` gained and lost against `crawl`, with a page of one of COMPARISON_TABLES."""
    return _answer(*current_report(crawl.pk, other.pk), table, find, after)


def _answer(
    report: Report | None, status: dict[str, Any], table: str, find: str, after: str
) -> dict[str, Any]:
    return {
        "status": status,
        "summary": report.summary if report else None,
        "table": read_table(report, table, find, after) if report and table else None,
    }
