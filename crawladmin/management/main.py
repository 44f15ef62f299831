"""The `crawladmin` command."""

import os
import sys

import django
from django.core.management import execute_from_command_line, load_command_class

# In the order in which people meet them.
COMMANDS = (
    *("start", "crawl", "search", "explain", "preview", "export"),
    *("import", "backup", "restore", "notify", "worker", "move"),
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "crawladmin.settings"
    # The processes already fill the cores, and starting a thread pool for numpy slows each of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    else:
        execute_from_command_line(sys.argv)


def overview() -> str:
    """Django's own list would bury these among thirty others."""
    django.setup()
    lines = [f"  {name:<9}{load_command_class('crawladmin', name).help}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: crawladmin COMMAND [--help]\n",
            *lines,
            "\nDjango's commands work too, such as `changepassword NAME` for a forgotten password.",
        ]
    )
