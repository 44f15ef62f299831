"""Migrations 0001 to 0009 in one, for a new database: each table is made once, in its final form.

Replaying them takes seconds, and their data steps have nothing to do in an empty database. Later migrations
run as usual. A database that has any of the nine goes through the rest of them instead.
"""

from graphlib import TopologicalSorter
from importlib import import_module

from django.db import migrations
from django.db.migrations.state import ModelState, ProjectState

_REPLACED = (
    *("0001_initial", "0002_host_trouble", "0003_privacy", "0004_limits", "0005_retries"),
    *("0006_plain_names", "0007_change_log", "0008_drop_unread_columns", "0009_reason_codes"),
)
_LARGE_COLUMNS = ("robots_text", "old_content", "headers", "settings")


def _create_models() -> list[migrations.CreateModel]:
    state = ProjectState()
    for name in _REPLACED:
        import_module(f"{__package__}.{name}").Migration(name, "crawls").mutate_state(state, preserve=False)
    models = {f"crawls.{name}": model for (_, name), model in state.models.items()}
    order: TopologicalSorter[str] = TopologicalSorter()
    for label, model in models.items():
        targets = {
            str(each.remote_field.model).lower() for each in model.fields.values() if each.remote_field
        }
        order.add(label, *sorted(targets - {label}))
    return [_create_model(models[label]) for label in order.static_order()]


def _create_model(model: ModelState) -> migrations.CreateModel:
    # SQLite reads a row from its start, so large columns go last.
    fields = sorted(model.fields.items(), key=lambda field: field[0] in _LARGE_COLUMNS)
    return migrations.CreateModel(model.name, fields, model.options)


class Migration(migrations.Migration):
    initial = True
    replaces = [("crawls", name) for name in _REPLACED]
    operations = _create_models()
