import django.db.models.deletion
from django.db import migrations, models

import crawladmin.crawls.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="BlockedSite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Crawl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("new", "New"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("stopped", "Stopped"),
                            ("finished", "Finished"),
                            ("deleting", "Deleting"),
                        ],
                        default="new",
                    ),
                ),
                ("state_reason", models.TextField(default="")),
                ("state_changed_at", models.DateTimeField(auto_now_add=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revision", models.IntegerField(default=0)),
                ("options", models.JSONField(default=dict)),
                ("findings_version", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Home",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.TextField()),
                ("machine", models.TextField()),
                ("folder", models.TextField()),
                ("secret_digest", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                ("answered_at", models.FloatField(default=0)),
                ("next_at", models.FloatField(default=0)),
                ("asked_until", models.FloatField(default=0)),
                ("pause", models.FloatField(default=0)),
                ("crawl_delay", models.FloatField(default=0)),
                ("backoff", models.FloatField(default=0)),
                ("address", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Url",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", crawladmin.crawls.models.fields.BytewiseTextField()),
                ("host", models.TextField()),
                ("outcome", models.TextField(default="")),
                ("depth", models.IntegerField(default=0)),
                (
                    "via",
                    models.SmallIntegerField(
                        choices=[
                            (0, "no followed page links to it"),
                            (1, "a frame"),
                            (2, "a sitemap"),
                            (3, "a link"),
                            (4, "a seed"),
                        ],
                        default=3,
                    ),
                ),
                ("expect_sitemap", models.BooleanField(default=False)),
                ("suspect", models.BooleanField(default=False)),
                ("credit", models.FloatField(default=0)),
                ("result", models.TextField(default="")),
                ("result_reason", models.TextField(default="")),
                ("status", models.SmallIntegerField(default=0)),
                ("fetched_at", models.FloatField(null=True)),
                ("redirect_to", models.TextField(default="")),
                ("redirect_permanent", models.BooleanField(default=False)),
                ("conditions", models.TextField(default="")),
                ("repeats", models.BooleanField(default=False)),
                ("verdict", models.TextField(default="")),
                ("verdict_reason", models.TextField(default="")),
                ("page_verdict", models.TextField(default="")),
                ("page_reason", models.TextField(default="")),
                ("directives", models.SmallIntegerField(default=0)),
                ("rank", models.BigIntegerField(null=True)),
                ("unsettled", models.BooleanField(default=False)),
                ("due_at", models.FloatField(null=True)),
                ("priority", models.FloatField(default=0)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("trail", models.TextField(default="")),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "duplicate_of",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("quotas", models.TextField(default="")),
                ("size", models.BigIntegerField(default=0)),
                ("due_at", models.FloatField(null=True)),
                (
                    "waits_for",
                    models.TextField(
                        choices=[
                            ("", "Nothing"),
                            ("robots", "Robots"),
                            ("quota", "Quota"),
                            ("retry", "Retry"),
                        ],
                        default="",
                    ),
                ),
                ("waits_on", models.TextField(default="")),
                ("stamp", models.IntegerField(default=0)),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.host",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recipients",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("webhook", models.TextField(default="")),
                ("private_networks", models.TextField(default="")),
                ("email_to", models.TextField(default="")),
                ("email_from", models.TextField(default="")),
                ("mail_server", models.TextField(default="")),
                ("know_disk_is_full", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("supervisor_id", models.BigIntegerField()),
                ("only_crawl_id", models.BigIntegerField(null=True)),
                ("expires_at", models.FloatField()),
                ("pid", models.IntegerField(null=True)),
                ("leaving", models.BooleanField(default=False)),
                ("dismissed", models.BooleanField(default=False)),
                ("holding", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField(unique=True)),
                ("note", models.TextField(default="")),
                ("times", models.IntegerField(default=1)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Supervisor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("machine", models.TextField()),
                ("pid", models.IntegerField()),
                ("workers", models.IntegerField()),
                ("only_crawl_id", models.BigIntegerField(null=True)),
                ("keeps_index", models.BooleanField(default=True)),
                ("started_at", models.FloatField()),
                ("seen_at", models.FloatField()),
                ("requests", models.BigIntegerField(default=0)),
                ("failures", models.BigIntegerField(default=0)),
                ("rate", models.FloatField(default=0)),
                ("clock_ahead", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="WorkerWarning",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("machine", models.TextField()),
                ("at", models.FloatField()),
                ("level", models.TextField()),
                ("message", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Freshness",
            fields=[
                (
                    "crawl",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="crawls.crawl",
                    ),
                ),
                ("lists_new_pages", models.BooleanField(default=False)),
                ("refreshed_at", models.FloatField(null=True)),
                ("revision", models.IntegerField(default=0)),
                ("placed_at", models.FloatField(null=True)),
                ("rest", models.FloatField(default=0)),
                ("prices", models.JSONField(default=list)),
                ("budgets", models.JSONField(default=dict)),
                ("allowances", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("option", models.TextField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AllowedSite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DisallowedSite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("based_on", models.IntegerField()),
                ("came_from", models.TextField(default="")),
                ("job_id", models.BigIntegerField(null=True)),
                ("summary", models.JSONField(default=dict)),
                ("difference", models.JSONField(default=list)),
                ("changes", models.JSONField()),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drafts", to="crawls.crawl"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.TextField()),
                (
                    "state",
                    models.TextField(
                        choices=[("probing", "Probing"), ("held", "Held"), ("released", "Released")],
                        default="probing",
                    ),
                ),
                ("began_at", models.FloatField()),
                ("review_at", models.FloatField()),
                ("size", models.IntegerField(default=0)),
                ("sample", models.JSONField(default=list)),
                ("probed", models.IntegerField(default=0)),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="holds", to="crawls.crawl"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("contact", models.TextField(default="")),
                ("requests_per_address", models.FloatField(default=20.0)),
                ("takes_suggestions", models.BooleanField(default=False)),
                ("version", models.IntegerField(default=0)),
                (
                    "default_crawl",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="crawls.crawl",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                (
                    "state",
                    models.TextField(
                        choices=[("open", "Open"), ("done", "Done"), ("failed", "Failed")], default="open"
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                ("result", models.JSONField(default=dict)),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("stalls", models.IntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="crawls.crawl"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mirror",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("copy", models.TextField()),
                ("original", models.TextField()),
                ("matches", models.IntegerField(default=0)),
                ("confirmed", models.BooleanField(default=False)),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="mirrors", to="crawls.crawl"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("channel", models.TextField(choices=[("webhook", "Webhook"), ("e-mail", "Email")])),
                ("message", models.JSONField()),
                ("created_at", models.FloatField()),
                ("due_at", models.FloatField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("failure", models.TextField(default="")),
            ],
            options={
                "indexes": [models.Index(fields=["due_at"], name="notification_due")],
                "constraints": [models.UniqueConstraint(fields=("key", "channel"), name="notification_once")],
            },
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("root", models.TextField()),
                ("host", models.TextField()),
                ("robots_read_at", models.FloatField(null=True)),
                ("robots_expires_at", models.FloatField(default=0)),
                ("robots_digest", models.TextField(default="")),
                ("robots_url", models.TextField(default="")),
                ("robots_hops", models.IntegerField(default=0)),
                ("turned_away", models.TextField(default="")),
                ("private_address", models.TextField(default="")),
                ("failures", models.IntegerField(default=0)),
                ("failure", models.TextField(default="")),
                ("retry_at", models.FloatField(default=0)),
                ("unsettled_from", models.TextField(null=True)),
                ("robots_text", models.TextField(default="")),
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
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "url",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="page",
                        serialize=False,
                        to="crawls.url",
                    ),
                ),
                ("title", models.TextField(default="")),
                ("format", models.TextField()),
                ("content_type", models.TextField(default="")),
                ("language", models.TextField(default="")),
                ("size", models.IntegerField()),
                ("stored_bytes", models.IntegerField()),
                ("authenticated", models.BooleanField(default=False)),
                ("from_private_address", models.BooleanField(default=False)),
                ("has_frames", models.BooleanField(default=False)),
                ("is_empty", models.BooleanField(default=False)),
                ("needs_javascript", models.BooleanField(default=False)),
                ("names_other_canonical", models.BooleanField(default=False)),
                ("meta_directives", models.SmallIntegerField(default=0)),
                ("header_directives", models.SmallIntegerField(default=0)),
                ("filter_directives", models.SmallIntegerField(default=0)),
                ("filter_verdict", models.TextField(default="")),
                ("filter_reason", models.TextField(default="")),
                ("fired", models.TextField(default="")),
                ("fingerprint", models.BinaryField(default=b"")),
                ("links", models.BinaryField(default=b"")),
                ("content", models.BinaryField(default=b"")),
                ("body", models.BinaryField(default=b"")),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "url",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="watch",
                        serialize=False,
                        to="crawls.url",
                    ),
                ),
                ("layer", models.TextField(default="")),
                ("slot", models.FloatField()),
                ("interval", models.FloatField(default=0)),
                ("checked_at", models.FloatField()),
                ("next_at", models.FloatField(null=True)),
                ("importance", models.FloatField()),
                ("score", models.FloatField(default=0)),
                ("visits", models.IntegerField(default=0)),
                ("changes", models.IntegerField(default=0)),
                ("belief", models.BinaryField()),
                ("lastmod", models.TextField(default="")),
                ("is_announced", models.BooleanField(default=False)),
                ("false_alarms", models.SmallIntegerField(default=0)),
                ("is_unread", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Likeness",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("rank", models.BigIntegerField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IndexChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HeldRemoval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outcome", models.TextField()),
                ("reason", models.TextField()),
                ("status", models.SmallIntegerField()),
                ("recheck_at", models.FloatField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "hold",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="removals",
                        to="crawls.hold",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("child", models.TextField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(choices=[("new", "New"), ("changed", "Changed"), ("gone", "Gone")]),
                ),
                ("at", models.FloatField()),
                ("old_title", models.TextField(default="")),
                ("old_content", models.BinaryField(default=b"")),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="url",
            name="queue",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="crawls.queue",
            ),
        ),
        migrations.AddField(
            model_name="queue",
            name="origin",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="crawls.origin",
            ),
        ),
        migrations.CreateModel(
            name="Quota",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("pattern", models.TextField()),
                ("per_hour", models.IntegerField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stamp", models.JSONField()),
                ("begun_at", models.FloatField()),
                ("ended_at", models.FloatField(null=True)),
                ("summary", models.JSONField(default=dict)),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reports", to="crawls.crawl"
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crawls.crawl",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReportChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.TextField()),
                ("number", models.IntegerField()),
                ("names", models.TextField()),
                ("rows", models.JSONField()),
                (
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="crawls.report",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("author", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("difference", models.JSONField(default=list)),
                ("settings", models.JSONField()),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="crawls.crawl",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.BigIntegerField()),
                ("pages", models.BigIntegerField()),
                ("indexed", models.BigIntegerField()),
                ("queued", models.BigIntegerField()),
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
        ),
        migrations.CreateModel(
            name="Seed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="QuotaUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pattern", models.TextField()),
                ("ended_at", models.FloatField()),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "shift",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.shift",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="host",
            name="shift",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="crawls.shift",
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.TextField()),
                ("name", models.TextField()),
                ("count", models.BigIntegerField(default=0)),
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
        ),
        migrations.CreateModel(
            name="Trap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pattern", models.TextField()),
                ("kind", models.TextField()),
                ("example", models.TextField()),
                ("evidence", models.IntegerField(default=0)),
                ("confirmed", models.BooleanField(default=False)),
                ("refused", models.BigIntegerField(default=0)),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="traps", to="crawls.crawl"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.FloatField()),
                ("seconds", models.FloatField()),
                ("status", models.SmallIntegerField()),
                ("failure", models.TextField(default="")),
                ("headers", models.TextField(default="")),
                (
                    "crawl",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="crawls.crawl",
                    ),
                ),
                (
                    "url",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="visits",
                        to="crawls.url",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WordRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("text", models.TextField()),
                ("added_in", models.IntegerField()),
                ("crawl", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="crawls.crawl")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Appointment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.TextField()),
                ("due_at", models.FloatField(null=True)),
                ("kept_at", models.FloatField(null=True)),
                ("skipped_because", models.TextField(default="")),
                (
                    "crawl",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="appointments",
                        to="crawls.crawl",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("crawl", "action"), name="appointment_action")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="hold",
            index=models.Index(fields=["crawl", "review_at"], name="hold_review"),
        ),
        migrations.AddConstraint(
            model_name="hold",
            constraint=models.UniqueConstraint(fields=("crawl", "host"), name="hold_host"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state"], name="job_state"),
        ),
        migrations.AddConstraint(
            model_name="mirror",
            constraint=models.UniqueConstraint(fields=("crawl", "copy", "original"), name="mirror_pair"),
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(fields=["crawl", "host"], name="origin_host"),
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(
                condition=models.Q(("failures__gt", 0)), fields=["crawl", "failures"], name="origin_failing"
            ),
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(
                condition=models.Q(("unsettled_from__isnull", False)),
                fields=["crawl"],
                name="origin_unsettled",
            ),
        ),
        migrations.AddConstraint(
            model_name="origin",
            constraint=models.UniqueConstraint(fields=("crawl", "root"), name="origin_root"),
        ),
        migrations.AddField(
            model_name="watch",
            name="crawl",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="crawls.crawl",
            ),
        ),
        migrations.AddIndex(
            model_name="likeness",
            index=models.Index(fields=["key", "rank"], name="likeness_key"),
        ),
        migrations.AddIndex(
            model_name="indexchange",
            index=models.Index(fields=["crawl", "id"], name="index_change_crawl"),
        ),
        migrations.AddIndex(
            model_name="heldremoval",
            index=models.Index(fields=["hold", "recheck_at"], name="held_recheck"),
        ),
        migrations.AddIndex(
            model_name="heldremoval",
            index=models.Index(fields=["hold", "id"], name="held_listing"),
        ),
        migrations.AddIndex(
            model_name="heldremoval",
            index=models.Index(fields=["crawl"], name="held_crawl"),
        ),
        migrations.AddConstraint(
            model_name="heldremoval",
            constraint=models.UniqueConstraint(fields=("url",), name="held_url"),
        ),
        migrations.AddIndex(
            model_name="frame",
            index=models.Index(fields=["parent"], name="frame_parent"),
        ),
        migrations.AddConstraint(
            model_name="frame",
            constraint=models.UniqueConstraint(fields=("crawl", "child", "parent"), name="frame_edge"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "id"], name="change_recent"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["crawl", "kind", "id"], name="change_kind"),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=models.UniqueConstraint(fields=("url",), name="change_url"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(fields=["crawl", "outcome", "id"], name="url_outcome"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(fields=["crawl", "host", "outcome", "id"], name="url_host"),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(
                condition=models.Q(("queue__isnull", False)),
                fields=["queue", "due_at", "priority", "id"],
                name="url_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(
                condition=models.Q(("duplicate_of__isnull", False)),
                fields=["duplicate_of"],
                name="url_duplicate",
            ),
        ),
        migrations.AddIndex(
            model_name="url",
            index=models.Index(
                condition=models.Q(("unsettled", True)), fields=["crawl", "id"], name="url_unsettled"
            ),
        ),
        migrations.AddConstraint(
            model_name="url",
            constraint=models.UniqueConstraint(fields=("crawl", "url"), name="url_spelling"),
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(fields=["crawl", "due_at"], name="queue_due"),
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(fields=["host"], name="queue_host"),
        ),
        migrations.AddIndex(
            model_name="queue",
            index=models.Index(
                condition=models.Q(("size__gt", 0)), fields=["crawl", "quotas"], name="queue_filled"
            ),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(fields=("origin", "quotas"), name="queue_quotas"),
        ),
        migrations.AddConstraint(
            model_name="reportchunk",
            constraint=models.UniqueConstraint(fields=("report", "table", "number"), name="report_chunk"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("crawl", "number"), name="revision_number"),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.UniqueConstraint(fields=("crawl", "at"), name="sample_time"),
        ),
        migrations.AddIndex(
            model_name="quotause",
            index=models.Index(fields=["crawl", "pattern", "ended_at"], name="quota_use_window"),
        ),
        migrations.AddIndex(
            model_name="quotause",
            index=models.Index(
                condition=models.Q(("shift__isnull", False)), fields=["shift"], name="quota_use_open"
            ),
        ),
        migrations.AddIndex(
            model_name="host",
            index=models.Index(
                condition=models.Q(("shift__isnull", False)), fields=["shift"], name="host_shift"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["crawl", "name", "count"], name="tally_top"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(fields=("crawl", "host", "name"), name="tally_key"),
        ),
        migrations.AddConstraint(
            model_name="trap",
            constraint=models.UniqueConstraint(fields=("crawl", "pattern"), name="trap_pattern"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(fields=["url"], name="visit_url"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(fields=["crawl", "id"], name="visit_recent"),
        ),
        migrations.AddIndex(
            model_name="watch",
            index=models.Index(fields=["crawl", "layer", "next_at"], name="watch_due"),
        ),
        migrations.AddIndex(
            model_name="watch",
            index=models.Index(fields=["crawl", "slot"], name="watch_slot"),
        ),
        migrations.AddIndex(
            model_name="watch",
            index=models.Index(
                condition=models.Q(("is_unread", True)), fields=["crawl"], name="watch_unread"
            ),
        ),
    ]
