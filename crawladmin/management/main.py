"""The `crawladmin` command."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "crawladmin.settings"
    # The processes already fill the cores, and starting a thread pool for numpy slows each of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    execute_from_command_line(sys.argv)
