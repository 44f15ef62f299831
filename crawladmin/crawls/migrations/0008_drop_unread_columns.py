from django.db import migrations

_LINE_MODELS = ("allowedsite", "comment", "disallowedsite", "quota", "seed", "wordrule")
_COLUMNS = [("quota", "per_hour"), *((model, "added_in") for model in _LINE_MODELS)]


class Migration(migrations.Migration):
    dependencies = [("crawls", "0007_change_log")]

    # As SQL, since reversing a RemoveField would have no value for the existing rows.
    operations = [
        migrations.RunSQL(
            [f"ALTER TABLE crawls_{model} DROP COLUMN {name}" for model, name in _COLUMNS],
            [f"ALTER TABLE crawls_{model} ADD {name} integer DEFAULT 0 NOT NULL" for model, name in _COLUMNS],
            state_operations=[migrations.RemoveField(model, name) for model, name in _COLUMNS],
        )
    ]
