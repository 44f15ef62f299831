"""Writes options.md and commands.md from the declarations. Run it as `python -m docs.make_reference`."""

import json
import os
from argparse import SUPPRESS, Action
from pathlib import Path

import django

DOCS = Path(__file__).parent
MADE_BY = "<!-- Made by `python -m docs.make_reference`. Edit the declarations, not this file. -->"

OPTIONS_HEAD = """\
# Options

The options screen, a crawl file and the [API](api.md) take the same options. A crawl file is TOML, and needs
only `name` and `seeds`. Keys may be in any letter case. An unknown key is an error, and an option left out
has its default.
[examples/](../examples/) has whole files.

```toml
name = "orchard"
seeds = ["https://orchard.example/"]
max_pages = 5000
```

Only administrators may set {restricted} in the UI or the API.

| Key | On screen | Default | Meaning |
|---|---|---|---|"""

COMMANDS_HEAD = """\
# Commands

In a checkout, `crawladmin` is `.venv/bin/python manage.py`. Each command prepares the data folder and the
database on first use. The folder is `CRAWLADMIN_DATA_DIR`, or else `~/.local/share/crawladmin`.
[Deployment](deployment.md) lists the other environment variables.

Results go to standard output, and progress to standard error. Bad input exits with a non-zero status,
names the file, line and cause, and changes nothing. `crawladmin --version` prints the version."""

NOTES = {
    "start": "Ctrl-C or SIGTERM stops everything within 5 seconds. It serves plain http, so "
    "keep it on loopback and see [Deployment](deployment.md#serve-it-over-https).",
    "crawl": "It waits out quotas and pauses, and a minute of a [host's trouble](trouble.md). It returns 0 "
    "when the crawl is done or paused, with all that was fetched searchable and ranked, 3 when URLs are left "
    "waiting on a seed's host that is in trouble, and 130 when interrupted. Run again, it goes on, and tries "
    "such hosts at once. It works beside `start` or another `crawl`, and its workers fetch only its crawl.",
    "search": 'With `--json`, each answer is `{"query", "total", "results": [{"url", "title", "snippet"}]}`. '
    "See [Search](search.md).",
    "explain": "The JSON has `outcome` and `reason`, and the details. See [Tuning a crawl](tuning.md).",
    "preview": "The JSON has `leave_index`, `enter_index`, `join_queue` and `leave_queue`, each with "
    "`count`, `by_rule`, `by_host` and `samples`.",
    "publish": "See [Public search](search.md#public-search).",
    "export": "See [Data in and out](data.md).",
}


def options_page() -> str:
    from crawladmin.crawls.settings.options import ADMINISTRATOR_OPTIONS, OPTIONS

    rows = []
    for name, field in OPTIONS.items():
        default = "none" if field.initial in (None, "") else f"`{json.dumps(field.initial)}`"
        choices = [] if isinstance(field.initial, tuple) else getattr(field, "choices", [])
        meaning = "<br>".join([_cell(field.help_text), *(f"`{key}`: {label}" for key, label in choices)])
        rows.append(f"| `{name}` | {field.label} | {default} | {meaning} |")
    restricted = ", ".join(f"`{name}`" for name in ADMINISTRATOR_OPTIONS)
    return "\n".join([MADE_BY, "", OPTIONS_HEAD.format(restricted=restricted), *rows, ""])


def commands_page() -> str:
    from django.core.management import load_command_class

    from crawladmin.management.main import COMMANDS

    sections = [MADE_BY, COMMANDS_HEAD]
    for name in COMMANDS:
        command = load_command_class("crawladmin", name)
        actions = command.create_parser("crawladmin", name)._actions
        shown = [action for action in actions if action.help != SUPPRESS and action.dest != "help"]
        call = " ".join(["crawladmin", name, *(_spelling(each) for each in shown if not each.option_strings)])
        sections += [f"## {name}", f"`{call}`", f"{command.help} {NOTES.get(name, '')}".strip()]
        if rows := [f"| `{_spelling(each)}` | {_meaning(each)} |" for each in shown if each.help]:
            sections.append("\n".join(["| Argument | Meaning |", "|---|---|", *rows]))
    return "\n\n".join(sections) + "\n"


def _spelling(action: Action) -> str:
    value = "" if action.nargs == 0 else str(action.metavar or action.dest.upper())
    return " ".join(filter(None, [*action.option_strings, value]))


def _meaning(action: Action) -> str:
    choices = f"{', '.join(action.choices)}; " if action.choices else ""
    return choices + _cell(action.help or "")


def _cell(text: str) -> str:
    return "".join(f"\\{character}" if character in "|*<[" else character for character in text)


PAGES = {"options.md": options_page, "commands.md": commands_page}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "crawladmin.settings"
    django.setup()
    for file_name, make in PAGES.items():
        (DOCS / file_name).write_text(make())
