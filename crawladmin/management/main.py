"""The `crawladmin` command."""

import atexit
import difflib
import gc
import os
import sys

VERSION = "0.1.0"
# In the order in which people meet them.
COMMANDS = (
    *("start", "crawl", "search", "explain", "preview", "export"),
    *("import", "publish", "backup", "restore", "changepassword", "notify", "worker", "move"),
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "crawladmin.settings"
    # The processes already fill the cores, and starting a thread pool for numpy slows each of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects that all stay, so looking for cycles among them only costs time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def _run(arguments: list[str]) -> None:
    # Loading takes long enough for a Ctrl-C to fall into it.
    import django
    from django.core.management import execute_from_command_line, get_commands

    if arguments in (["--version"], ["version"]):
        print(f"Crawladmin {VERSION}")
        return
    django.setup()
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    elif arguments[0] in ("help", *get_commands()):
        execute_from_command_line(sys.argv)
    else:
        raise SystemExit(_unknown(arguments[0]))


def overview() -> str:
    """Lists our commands, which Django's own help would bury among thirty others."""
    from django.core.management import load_command_class

    lines = [f"  {name:<16}{load_command_class('crawladmin', name).help}" for name in COMMANDS]
    return "\n".join(
        ["usage: crawladmin COMMAND [--help]\n", *lines, "\nDjango's commands work too, such as `check`."]
    )


def _unknown(typed: str) -> str:
    """Suggests one of our commands. Django would suggest its own, such as runserver."""
    nearest = difflib.get_close_matches(typed.lower(), COMMANDS, n=1)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"The commands are {', '.join(COMMANDS)}."
    return f"Unknown command: {typed!r}. {hint}"
