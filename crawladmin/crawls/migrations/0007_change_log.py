from django.apps.registry import Apps
from django.db import migrations, models


def subscribe_the_indexer(apps: Apps, schema_editor: object) -> None:
    """It used to delete the entries that it had read, so all that are left are unread."""
    cursor = apps.get_model("crawls", "ChangeLogCursor")
    crawls = apps.get_model("crawls", "Crawl").objects.only("pk")
    cursor.objects.bulk_create(cursor(crawl=crawl, reader="indexer", position=0) for crawl in crawls)


class Migration(migrations.Migration):
    dependencies = [("crawls", "0006_plain_names")]

    operations = [
        migrations.RenameModel("IndexChange", "ChangeLogEntry"),
        migrations.CreateModel(
            "ChangeLogCursor",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("crawl", models.ForeignKey("crawls.crawl", models.CASCADE, "+", db_index=False)),
                ("reader", models.TextField()),
                ("position", models.BigIntegerField()),
            ],
            {"constraints": [models.UniqueConstraint(fields=["crawl", "reader"], name="change_log_reader")]},
        ),
        migrations.RunPython(subscribe_the_indexer, migrations.RunPython.noop),
    ]
