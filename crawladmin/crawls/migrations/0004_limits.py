"""Site rules match any port, quotas count requests under any wording, and stalls and the time are noted."""

from typing import Any

from django.db import migrations, models
from django.db.models import F, Min, Value
from django.db.models.functions import Concat

from fetcher.rules.site_rule import parse_site_rules

_RULE_MODELS = ("AllowedSite", "DisallowedSite", "Quota", "WordRule")
_RULE_OPTIONS = ("not_traps", "not_mirrors", "realtime_sites", "daily_sites", "base_sites")


def name_requests(apps: Any, editor: Any) -> None:
    """Gives each quota use its request. The uses of one request ended at the instant of its visit."""
    uses = apps.get_model("crawls", "QuotaUse").objects.using(editor.connection.alias)
    visits = apps.get_model("crawls", "Visit").objects.using(editor.connection.alias)
    uses.update(permit=F("pk"))
    for crawl_id, oldest in uses.values_list("crawl_id").annotate(Min("ended_at")):
        urls = dict(visits.filter(crawl_id=crawl_id, at__gte=oldest).values_list("at", "url__url"))
        named = [use for use in uses.filter(crawl_id=crawl_id).order_by("pk") if use.ended_at in urls]
        permits: dict[float, int] = {}
        seen = set()
        for use in named:
            if (use.ended_at, use.pattern) not in seen:
                seen.add((use.ended_at, use.pattern))
                use.permit, use.url = permits.setdefault(use.ended_at, use.pk), urls[use.ended_at]
        uses.bulk_update(named, ["permit", "url"], batch_size=500)


def apply_rules_again(apps: Any, editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("crawls", name).objects.using(editor.connection.alias)

    def request(kind: str, **arguments: Any) -> None:
        rows("Job").filter(crawl=crawl, kind=kind).delete()
        rows("Job").create(crawl=crawl, kind=kind, arguments=arguments)

    for crawl in rows("Crawl").exclude(state="deleting"):
        quotas = rows("Quota").filter(crawl=crawl)
        is_respelled = _respell(quotas)
        if quotas.exists() and crawl.state != "new":
            request("quotas")
        # Only a rule with a slash has changed its meaning, and only for a URL with a port.
        lists = [rows("BlockedSite"), *(rows(name).filter(crawl=crawl) for name in _RULE_MODELS)]
        has_slash = any(lines.filter(text__contains="/").exists() for lines in lists) or any(
            "/" in crawl.options.get(name, "") for name in _RULE_OPTIONS
        )
        before_port = Concat(Value("//"), "host", Value(":"), output_field=models.TextField())
        on_ports = rows("Url").filter(crawl=crawl, url__contains=before_port)
        if not (is_respelled or (has_slash and on_ports.exists())):
            continue
        unapplied = rows("Job").filter(crawl=crawl, kind="apply").exclude(state="done")
        has_blocks = rows("WordRule").filter(crawl=crawl, text__contains="/").exists()
        words = has_blocks or any(job.arguments.get("words") for job in unapplied)
        request("apply", urls=True, words=words, sites=[])
        rows("Freshness").filter(crawl=crawl).update(placed_at=None)
        if has_blocks:
            # Their text was not kept, so they are fetched again: a negated block may no longer cover them.
            dropped = rows("Page").filter(url__in=on_ports, stored_bytes=0, fired__regex=r"\[\s*(-|–|−).*/")
            dropped.update(fired="")
    rows("Installation").update(version=F("version") + 1)
    if editor.connection.vendor == "postgresql":
        editor.connection.check_constraints()  # no table with deferred checks pending can be altered


def _respell(quotas: Any) -> bool:
    changed = []
    for quota in quotas:
        (rule,) = parse_site_rules(quota.text, quotas=True)
        if rule.pattern != quota.pattern:
            quota.pattern = rule.pattern
            changed.append(quota)
    return bool(quotas.bulk_update(changed, ["pattern"], batch_size=500))


class Migration(migrations.Migration):
    dependencies = [("crawls", "0003_privacy")]

    operations = [
        migrations.CreateModel(
            "LatestTime",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.FloatField()),
            ],
        ),
        migrations.AddField("supervisor", "is_stalled", models.BooleanField(default=False)),
        migrations.AddField("quotause", "permit", models.BigIntegerField(default=0)),
        migrations.AddField("quotause", "url", models.TextField(default="")),
        migrations.RunPython(name_requests, migrations.RunPython.noop),
        migrations.AddConstraint(
            "quotause", models.UniqueConstraint(fields=("permit", "pattern"), name="quota_use_once")
        ),
        migrations.RunPython(apply_rules_again, migrations.RunPython.noop),
    ]
