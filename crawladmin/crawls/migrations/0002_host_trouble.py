import time

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import connection, migrations, models


def resume_hosts(apps: Apps, schema_editor: object) -> None:
    """A crawl that had given up on unreachable hosts goes on waiting for them."""
    origins = apps.get_model("crawls", "Origin").objects.filter(failures__gt=0)
    origins.update(trouble_since=time.time())
    origins.filter(failures__gte=4).update(backed_off=True)
    waiting = apps.get_model("crawls", "Queue").objects.filter(origin__in=origins, size__gt=0)
    crawls = apps.get_model("crawls", "Crawl").objects.filter(pk__in=waiting.values("crawl_id"))
    crawls.filter(state="finished").update(state="running", waiting_since=time.time())


def expire_missing_rules(apps: Apps, schema_editor: object) -> None:
    """A cookie check could hide robots.txt. It is read again before such an origin's next page."""
    apps.get_model("crawls", "Origin").objects.filter(robots_digest="").update(robots_expires_at=0)


def forget_conditions(apps: Apps, schema_editor: object) -> None:
    """A revisit could drop an edit and keep its ETag. Such pages are asked for whole, once."""
    revisited = apps.get_model("crawls", "Freshness").objects.values("crawl_id")
    urls = apps.get_model("crawls", "Url").objects.filter(crawl_id__in=revisited)
    urls.exclude(conditions="").update(conditions="")
    apps.get_model("crawls", "Watch").objects.filter(false_alarms__gt=0).update(false_alarms=0)  # type: ignore[misc]
    # PostgreSQL would let no later migration alter a table whose deferred checks are pending.
    connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("crawls", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="OriginEvidence",
            fields=[
                (
                    "origin",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="crawls.origin",
                    ),
                ),
                ("state", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="crawl",
            name="waiting_since",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="freshness",
            name="is_refreshing",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="freshness",
            name="refresh_checked",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="freshness",
            name="refresh_report",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="heldremoval",
            name="answer_key",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="origin",
            name="backed_off",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="origin",
            name="gone",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="origin",
            name="in_doubt",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="origin",
            name="robots_trail",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="origin",
            name="trouble_since",
            field=models.FloatField(null=True),
        ),
        migrations.AlterField(
            model_name="change",
            name="kind",
            field=models.TextField(
                choices=[("new", "New"), ("changed", "Changed"), ("minor", "Minor"), ("gone", "Gone")]
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "at", "kind"], name="change_time"),
        ),
        migrations.AddIndex(
            model_name="heldremoval",
            index=models.Index(fields=["hold", "answer_key"], name="held_answer"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(condition=models.Q(("attempts__gt", 0)), fields=["crawl"], name="url_failing"),
        ),
        migrations.RunPython(resume_hosts, migrations.RunPython.noop),
        migrations.RunPython(expire_missing_rules, migrations.RunPython.noop),
        migrations.RunPython(forget_conditions, migrations.RunPython.noop),
    ]
