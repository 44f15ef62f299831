"""CPU time of the frontier's statements through the ORM and through `db.sql`, on SQLite."""

import os
import tempfile
import time

import django

from benchmarks.harness.report import print_table

ROWS, ROUNDS = 500, 20


def microseconds(work):
    started = time.process_time()
    for number in range(ROUNDS):
        work(number)
    return (time.process_time() - started) / ROUNDS / ROWS * 1e6


def main():
    from django.db import transaction

    from crawladmin.crawls.models import Url
    from crawladmin.db import sql
    from crawladmin.runtime.database.schema import prepare_database

    prepare_database()
    table, ids = sql.table(Url), list(range(1, ROWS + 1))

    def new(make, name):
        return [make(crawl_id=1, url=f"http://a.test/{name}/{each}", host="a.test") for each in ids]

    table.insert(new(table.new, "first"))
    loaded, columns = table.select_in("id IN ({})", ids), ["due_at", "priority", "outcome", "queue_id"]
    cases = {
        "Insert URLs": (
            lambda number: Url.objects.bulk_create(new(Url, f"orm{number}")),
            lambda number: table.insert(new(table.new, f"sql{number}")),
        ),
        "Read URLs": (
            lambda _: list(Url.objects.filter(pk__in=ids)),
            lambda _: table.select_in("id IN ({})", ids),
        ),
        "Update four columns": (
            lambda _: Url.objects.bulk_update(loaded, columns),
            lambda _: table.update(loaded, columns),
        ),
        "Read one URL in a query of its own": (
            lambda _: [Url.objects.get(pk=each) for each in ids],
            lambda _: [table.select("id = %s", each) for each in ids],
        ),
    }
    with transaction.atomic():
        times = {name: [microseconds(work) for work in both] for name, both in cases.items()}
    print_table(
        [
            {
                "For each row": name,
                "ORM, µs": f"{orm:.0f}",
                "SQL, µs": f"{raw:.0f}",
                "Ratio": f"{orm / raw:.1f}×",
            }
            for name, (orm, raw) in times.items()
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(CRAWLADMIN_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="crawladmin.settings")
        django.setup()
        main()
