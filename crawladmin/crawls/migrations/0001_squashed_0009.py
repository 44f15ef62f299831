"""Migrations 0001 to 0009 in one, for a new database: each table is made once, in its final form.

Replaying them takes seconds, and their data steps have nothing to do in an empty database. Later migrations
run as usual. A database that has any of the nine goes through the rest of them instead.
"""

from importlib import import_module

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

_REPLACED = (
    *("0001_initial", "0002_host_trouble", "0003_privacy", "0004_limits", "0005_retries"),
    *("0006_plain_names", "0007_change_log", "0008_drop_unread_columns", "0009_reason_codes"),
)
_LARGE_COLUMNS = ("robots_text", "old_content", "headers", "settings")


class CreateModels(Operation):
    """All at once, since each `CreateModel` would build the classes of all related models again."""

    reversible = False

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        final = ProjectState()
        for name in _REPLACED:
            import_module(f"{__package__}.{name}").Migration(name, app_label).mutate_state(
                final, preserve=False
            )
        for model in final.models.values():
            # SQLite reads a row from its start, so large columns go last.
            model.fields = dict(sorted(model.fields.items(), key=lambda field: field[0] in _LARGE_COLUMNS))
        state.models.update(final.models)
        state.reload_models(list(final.models), delay=False)

    def database_forwards(
        self, app_label: str, editor: BaseDatabaseSchemaEditor, before: ProjectState, after: ProjectState
    ) -> None:
        for model in after.apps.get_app_config(app_label).get_models():
            editor.create_model(model)


class Migration(migrations.Migration):
    replaces = [("crawls", name) for name in _REPLACED]
    operations = [CreateModels()]
