"""Storing a report's tables a little at a time, and reading them a page at a time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched, islice
from typing import Any

from django.db.models import QuerySet

from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Report, ReportChunk
from crawladmin.db import clock, sql
from crawladmin.reports.live.lists import PAGE_SIZE, number_in, paged

Row = dict[str, Any]  # JSON-ready, and with a "name"
MAX_ROWS = 200_000
_CHUNKS_DELETED = 50


@dataclass(frozen=True, slots=True)
class ReportTable:
    name: str
    rows: Iterable[Row]  # only the first MAX_ROWS are read
    total: int


def _reports_of(crawl_id: int, other_id: int | None) -> QuerySet[Report]:
    return Report.objects.filter(crawl_id=crawl_id, other_id=other_id).order_by("-pk")


def latest_report(crawl_id: int, other_id: int | None) -> Report | None:
    return _reports_of(crawl_id, other_id).exclude(ended_at=None).first()


def store(report: Report, tables: Iterable[ReportTable]) -> Steps:
    """Saves the report in steps. The one before it stays, since a screen may be reading it."""
    yield from _delete_all_but_latest(report.crawl_id, report.other_id)
    report.save()
    totals, stored = {}, Counter[str]()
    for table in tables:
        totals[table.name] = table.total
        for number, rows in enumerate(batched(islice(table.rows, MAX_ROWS), ReportChunk.ROWS, strict=False)):
            names = "\n".join(row["name"] for row in rows).lower()
            with writing_step():
                report.chunks.create(table=table.name, number=number, names=names, rows=rows)
            stored[table.name] += len(rows)
            yield
    report.summary |= {"totals": totals, "stored": stored}
    report.ended_at = clock.now()
    report.save()


def read_table(report: Report, table: str, find: str = "", after: str = "") -> dict[str, Any]:
    """Returns one page of the rows whose names hold `find`."""
    find, start = " ".join(find.lower().split()), number_in(after)
    chunks = report.chunks.filter(table=table, number__gte=start // ReportChunk.ROWS, names__contains=find)
    # The first chunk's matches may all lie before the start.
    read = chunks.order_by("number").values_list("number", "rows")[: PAGE_SIZE + 2 if find else 2]
    matches = (
        (position, row)
        for number, rows in read
        for position, row in enumerate(rows, number * ReportChunk.ROWS)
        if position >= start and find in row["name"].lower()
    )
    page = paged(list(islice(matches, PAGE_SIZE + 1)), lambda match: match[0] + 1)
    total, stored = (report.summary[count].get(table, 0) for count in ("totals", "stored"))
    return {"rows": [row for _, row in page.rows], "after": page.after, "total": total, "stored": stored}


def _delete_all_but_latest(crawl_id: int, other_id: int | None) -> Steps:
    latest = latest_report(crawl_id, other_id)
    for old in list(_reports_of(crawl_id, other_id).exclude(pk=latest.pk if latest else 0)):
        for ids in sql.chunks(list(old.chunks.values_list("pk", flat=True)), _CHUNKS_DELETED):
            with writing_step():
                ReportChunk.objects.filter(pk__in=ids).delete()
            yield
        old.delete()
