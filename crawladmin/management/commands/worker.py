from argparse import ArgumentParser
from typing import Any

from crawladmin.management.base import ProductCommand, add_workers_argument
from crawladmin.runtime.database.joining import join_to_fetch
from crawladmin.runtime.supervision.supervisor import Supervisor


class Command(ProductCommand):
    help = "Runs fetch workers alone, for another machine that shares the database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_workers_argument(parser)

    def handle(self, *, workers: int, **options: Any) -> None:
        join_to_fetch()
        with Supervisor(workers, keeps_index=False) as supervisor:
            self.say(f"{workers} fetch workers are running. Stop them with Ctrl-C.")
            supervisor.run()
