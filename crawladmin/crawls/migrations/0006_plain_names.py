"""Renames tables and columns in place, so that no large table or index is rewritten."""

from django.db import migrations, models
from django.db.models import Q

from crawladmin.crawls.models.fields import UNCHECKED

_MODELS = {
    "Appointment": "ScheduledAction",
    "Home": "IndexOwner",
    "Likeness": "FingerprintKey",
    "Suggestion": "Submission",
    "Watch": "RevisitSchedule",
}
_URLS = models.Index(fields=["crawl", "id"], name="url_unsettled", condition=Q(needs_reevaluation=True))
_ORIGINS = models.Index(fields=["crawl"], name="origin_unsettled", condition=Q(reevaluate_from__isnull=False))


class Migration(migrations.Migration):
    dependencies = [("crawls", "0005_retries")]

    operations = [
        # A partial index follows its renamed column by itself. Only Django must be told.
        migrations.SeparateDatabaseAndState(
            [], [migrations.RemoveIndex("url", _URLS.name), migrations.RemoveIndex("origin", _ORIGINS.name)]
        ),
        migrations.RenameField("url", "unsettled", "needs_reevaluation"),
        migrations.RenameField("url", "trail", "redirect_chain"),
        migrations.RenameField("origin", "unsettled_from", "reevaluate_from"),
        migrations.RenameField("origin", "robots_trail", "robots_chain"),
        migrations.SeparateDatabaseAndState(
            [], [migrations.AddIndex("url", _URLS), migrations.AddIndex("origin", _ORIGINS)]
        ),
        migrations.AlterField(
            "watch",
            "url",
            models.OneToOneField(
                "crawls.url", primary_key=True, related_name="+", serialize=False, **UNCHECKED
            ),
        ),
        migrations.AlterField(
            "appointment", "crawl", models.ForeignKey("crawls.crawl", models.CASCADE, "scheduled_actions")
        ),
        *(migrations.RenameModel(old, new) for old, new in _MODELS.items()),
        # Left to itself, Django would copy the table of held removals, which refers to this one.
        migrations.SeparateDatabaseAndState(
            [migrations.AlterModelTable("hold", "crawls_removalhold")],
            [migrations.RenameModel("Hold", "RemovalHold")],
        ),
    ]
