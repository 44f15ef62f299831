import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def keep_serving_the_default_crawl(apps: Apps, schema_editor: object) -> None:
    crawl_id = (
        apps.get_model("crawls", "Installation").objects.values_list("default_crawl", flat=True).first()
    )
    apps.get_model("search", "PublicSearch").objects.filter(enabled=True).update(
        crawl=crawl_id, enabled=bool(crawl_id)
    )


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0001_initial"),
        ("search", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Successor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField()),
                ("is_temporary", models.BooleanField(default=False)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="correction",
            name="correction_hidden",
        ),
        migrations.AddField(
            model_name="correction",
            name="fingerprint",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="correction",
            name="last_url_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="publicsearch",
            name="crawl",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="crawls.crawl"
            ),
        ),
        migrations.AddField(
            model_name="successor",
            name="correction",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="successors",
                to="search.correction",
            ),
        ),
        migrations.AddConstraint(
            model_name="successor",
            constraint=models.UniqueConstraint(fields=("correction", "url"), name="successor_url"),
        ),
        migrations.RunPython(keep_serving_the_default_crawl, migrations.RunPython.noop),
    ]
