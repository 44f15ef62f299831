import json

import pytest

from crawladmin.reports.analysis import reports


@pytest.fixture
def finished(crawler):
    """Reads a report as a screen does: asks, waits for the job, and asks again."""

    def read(report, *arguments, **named):
        report(*arguments, **named)
        crawler.run_jobs()
        answer = report(*arguments, **named)
        assert answer["status"]["state"] == "current"
        return json.loads(json.dumps(answer))

    return read


@pytest.fixture
def table(crawler, finished):
    """A yield table's rows by name, in order, each cut down to some columns."""

    def read(name, *columns):
        rows = finished(reports.yield_report, crawler.crawl, name)["table"]["rows"]
        return {row["name"]: tuple(row[column] for column in columns) for row in rows}

    return read
