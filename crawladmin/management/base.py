"""What the product's commands share."""

import difflib
import os
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from crawladmin.crawls.locks import file_lock
from crawladmin.crawls.models import Crawl


class ProductCommand(BaseCommand):
    """Prepares the database on first use, and ends without a traceback when the fault is not ours."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            prepare_database()
            return super().execute(*args, **options)
        except OperationalError as error:
            raise CommandError(f"Cannot use the database: {error}") from None
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except KeyboardInterrupt:
            raise SystemExit(130) from None


def prepare_database() -> None:
    with file_lock("migrate", wait=True):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def crawl_named(name: str) -> Crawl:
    crawls = Crawl.objects.exclude(state=Crawl.State.DELETING)
    if crawl := crawls.filter(name=name).first():
        return crawl
    nearest = difflib.get_close_matches(name, list(crawls.values_list("name", flat=True)), n=3, cutoff=0)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "There are no crawls in this data folder yet."
    raise CommandError(f"No crawl is named “{name}”. {hint}")
