import django.db.models.deletion
from django.db import migrations, models

import crawladmin.crawls.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("crawls", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="PublicSearch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                ("title", models.CharField(default="Search", max_length=60)),
                ("includes_authenticated", models.BooleanField(default=False)),
                ("includes_private", models.BooleanField(default=False)),
                ("includes_cached", models.BooleanField(default=False)),
                ("requests_per_minute", models.PositiveIntegerField(default=60)),
            ],
        ),
        migrations.CreateModel(
            name="Click",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("query", models.BigIntegerField()),
                ("url_key", models.BigIntegerField()),
                ("crowd", models.SmallIntegerField()),
                ("position", models.SmallIntegerField()),
                ("day", models.IntegerField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["day"], name="click_day")],
                "constraints": [
                    models.UniqueConstraint(fields=("crawl", "query", "url_key", "crowd"), name="click_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", crawladmin.crawls.models.fields.BytewiseTextField()),
                ("hidden", models.BooleanField(default=False)),
                ("title", models.TextField(default="")),
                ("description", models.TextField(default="")),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("hidden", True)), fields=["crawl"], name="correction_hidden"
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("crawl", "url"), name="correction_url")],
            },
        ),
    ]
