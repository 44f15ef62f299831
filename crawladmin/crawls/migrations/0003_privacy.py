"""Works out which stored URLs are private, from what leads to them, and masks secrets in stored headers.

It errs towards private. The settle job then follows each page's links, which frees the URLs that a public
page links to, and regroups duplicates.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.apps.registry import Apps
from django.db import connection, migrations, models
from django.db.models import Exists, F, OuterRef, Q

from crawladmin.crawls.secrets import secrets_in
from crawladmin.db import sql
from fetcher import urls
from fetcher.domains import site_of
from fetcher.responses.headers import Secrets, clean_content_type, parse_stored, stored_headers
from fetcher.responses.redirect_chain import MAX_HOPS
from fetcher.rules.access import MASK, SiteAccess
from fetcher.rules.restrictions import BINDING, Restriction, inherited, is_private, passed_on, restriction_of

COLUMNS = ("restriction", "answer_restriction", "link_restriction", "redirect_restriction")
AT_ONCE = 2000
SEED = 4


def in_batches(rows: Any, *fields: str) -> Iterator[list[Any]]:
    last = 0
    while batch := list(
        rows.filter(pk__gt=last).order_by("pk").values_list("pk", *fields, named=True)[:AT_ONCE]
    ):
        yield batch
        last = batch[-1].pk


class StoredCrawl:
    def __init__(self, apps: Apps, crawl: Any) -> None:
        self.crawl = crawl
        self.table = lambda name: apps.get_model("crawls", name).objects
        self.urls = self.table("Url").filter(crawl=crawl)
        self.pages = self.table("Page").filter(url__crawl=crawl)
        self.visits = self.table("Visit").filter(crawl=crawl)
        self.has_imported = crawl.jobs.filter(kind="import").exists()
        revisions = crawl.revisions.values_list("settings__site_access", "settings__proxy")
        self.was_proxied = self.has_imported or any(proxy for _, proxy in revisions)
        texts = {(text or "").replace(MASK, "masked:masked") for text, _ in revisions}
        self.accesses = [SiteAccess(text) for text in texts if text]

    def had_credentials(self, url: str) -> bool:
        return any(access.grant_for(url).headers for access in self.accesses)

    def mark_pages(self) -> None:
        """Those whose own fetch was private, in a way that was not noted."""
        hosts = self.urls.order_by().values_list("host", flat=True).distinct() if self.was_proxied else []
        for host in filter(is_private, hosts):
            self.pages.filter(url__host=host).update(from_private_address=True)
        if not self.has_imported:
            return
        others = list(self.table("Crawl").exclude(pk=self.crawl.pk).values_list("pk", flat=True))
        # An answer from an archive took no time.
        imported = self.pages.filter(Exists(self.visits.filter(url=OuterRef("url"), seconds=0)))
        for batch in in_batches(imported, "url__url"):
            ids = {row.url__url: row.pk for row in batch}
            originals = self.table("Url").filter(crawl__in=others, url__in=ids, restriction__gt=0)
            for text, restriction in originals.values_list("url", "restriction"):
                self.mark_page(ids[text], restriction)
                self.urls.filter(pk=ids[text]).update(redirect_restriction=restriction | BINDING)
            for text in filter(self.had_credentials, ids):
                self.mark_page(ids[text], Restriction.AUTHENTICATED)

    def mark_page(self, url_id: int, restriction: int) -> None:
        flags = {
            "authenticated": Restriction.AUTHENTICATED,
            "from_private_address": Restriction.PRIVATE_ADDRESS,
        }
        self.table("Page").filter(pk=url_id).update(
            **{name: True for name in flags if flags[name] & restriction}
        )

    def mark_redirects_and_files(self) -> None:
        private_hosts = set(
            self.pages.filter(from_private_address=True).values_list("url__host", flat=True).distinct()
        )
        addresses = dict(self.table("Host").exclude(address="").values_list("name", "address"))
        is_direct = not self.crawl.options.get("proxy")
        rows = self.urls.filter(~Q(redirect_to="") | Q(outcome="unsupported", page=None))
        for batch in in_batches(rows, "url", "host"):
            marks = []
            for pk, url, host in batch:
                address = addresses.get(host, "") if is_direct else ""
                is_inside = host in private_hosts or is_private(host, address)
                if restriction := restriction_of(self.had_credentials(url), is_inside):
                    marks.append((restriction, pk))
            sql.run_many("UPDATE crawls_url SET answer_restriction = %s WHERE id = %s", marks)

    def mark_cookie_holders(self) -> None:
        """Pages that may have been fetched with a cookie that a private redirect had set."""
        with_cookie = self.visits.filter(url=OuterRef("pk"), headers__icontains="set-cookie:")
        sources = self.urls.filter(Exists(with_cookie), answer_restriction__gt=0).exclude(redirect_to="")
        for source in sources.iterator():
            hop, set_at = source, self.visits.filter(url=source).earliest("at").at
            for _ in range(MAX_HOPS):
                if (hop := self.carried_on(hop, set_at)) is None:
                    break
                if site_of(hop.host) == site_of(source.host):
                    self.mark_page(hop.pk, source.answer_restriction)

    def carried_on(self, source: Any, since: float) -> Any:
        """A redirect's target got its cookies only if it was not stored yet, or is revisited through it."""
        target = self.urls.filter(url=source.redirect_to, fetched_at__gte=since).exclude(via=SEED).first()
        if target is None or target.parent_id == source.pk:
            return target
        return None if self.visits.filter(url=target, status=200, at__lt=since).exists() else target

    def has_private_urls(self) -> bool:
        private_pages = self.pages.filter(Q(authenticated=True) | Q(from_private_address=True))
        return private_pages.exists() or self.urls.filter(answer_restriction__gt=0).exists()

    def pass_restrictions_on(self) -> None:
        """Each URL inherits from its parent and from the redirects to it, until nothing changes."""
        fields = (
            "url",
            "parent_id",
            "via",
            "result",
            "redirect_to",
            "page__authenticated",
            "page__from_private_address",
        )
        by_parent: dict[int, tuple[int, int]] = {}
        by_target: dict[str, int] = {}
        is_changing = True
        while is_changing:
            is_changing = False
            for batch in in_batches(self.urls, *fields, *COLUMNS):
                changed = []
                for row in batch:
                    by_links, by_redirects = by_parent.get(row.parent_id, (0, 0))
                    by_links = 0 if row.via == SEED else by_links
                    by_redirects |= by_target.get(row.url, 0) | row.redirect_restriction
                    own = restriction_of(bool(row.page__authenticated), bool(row.page__from_private_address))
                    restriction = own | row.answer_restriction | inherited(row.url, by_links, by_redirects)
                    if row.redirect_to and (restriction or by_links):
                        by_parent[row.pk] = by_links | restriction, restriction
                        by_target[row.redirect_to] = by_target.get(row.redirect_to, 0) | restriction
                    elif row.result and restriction:
                        by_parent[row.pk] = passed_on(restriction, own), 0
                    values = restriction, by_links, by_redirects
                    if values != (row.restriction, row.link_restriction, row.redirect_restriction):
                        changed.append((*values, row.pk))
                is_changing |= bool(changed)
                sql.run_many(
                    "UPDATE crawls_url SET restriction = %s, link_restriction = %s, redirect_restriction = %s WHERE id = %s",
                    changed,
                )

    def forget_unequal_mirrors(self) -> None:
        """An origin is no mirror of one that is more or less private."""
        unequal = self.urls.filter(duplicate_of__isnull=False).exclude(
            duplicate_of__restriction=F("restriction")
        )
        origins = {
            (urls.split(copy).origin, urls.split(original).origin)
            for copy, original in unequal.values_list("url", "duplicate_of__url").iterator()
        }
        for mirror in self.table("Mirror").filter(crawl=self.crawl):
            if (mirror.copy, mirror.original) in origins:
                self.urls.filter(verdict="duplicate", url__startswith=f"{mirror.copy}/").update(
                    unsettled=True
                )
                self.table("Crawl").filter(pk=self.crawl.pk).update(
                    findings_version=F("findings_version") + 1
                )
                mirror.delete()

    def settle_later(self) -> None:
        self.urls.filter(result__in=["page", "listing", "redirect"]).update(unsettled=True)
        self.crawl.jobs.filter(kind="settle").delete()
        self.crawl.jobs.create(kind="settle")

    def clean_headers(self) -> None:
        known = secrets_in(self.crawl.options.get("site_access", ""), self.crawl.options.get("proxy", ""))
        # The history masks secrets, so those from before the last edit cannot be looked for.
        revisions = self.crawl.revisions.filter(number__gt=1).values_list("created_at", "difference")
        edits = [at for at, changes in revisions if any(each["option"] == "site_access" for each in changes)]
        # A request may have been planned some time before it ended.
        edited_at = max(edits).timestamp() + 3600 if edits else 0

        def secrets_for(url: str, at: float) -> Secrets:
            return (
                replace(known, is_complete=False) if at < edited_at and self.had_credentials(url) else known
            )

        for batch in in_batches(self.visits.exclude(headers=""), "url__url", "at", "headers"):
            cleaned = (
                (stored_headers(parse_stored(row.headers), secrets_for(row.url__url, row.at)), row)
                for row in batch
            )
            changed = [(headers, row.pk) for headers, row in cleaned if headers != row.headers]
            sql.run_many("UPDATE crawls_visit SET headers = %s WHERE id = %s", changed)
        for batch in in_batches(self.pages.filter(authenticated=True), "url__url", "content_type"):
            cleaned = (
                (clean_content_type(row.content_type, secrets_for(row.url__url, 0)), row) for row in batch
            )
            changed = [(value, row.pk) for value, row in cleaned if value != row.content_type]
            sql.run_many("UPDATE crawls_page SET content_type = %s WHERE url_id = %s", changed)


def restrict_stored_crawls(apps: Apps, schema_editor: object) -> None:
    crawls = apps.get_model("crawls", "Crawl").objects.exclude(state="deleting").order_by("pk")
    # Imports last, since they learn from the crawls that they may have been exported from.
    for stored in sorted((StoredCrawl(apps, crawl) for crawl in crawls), key=lambda each: each.has_imported):
        stored.mark_pages()
        stored.mark_redirects_and_files()
        if stored.has_private_urls():
            stored.mark_cookie_holders()
            stored.pass_restrictions_on()
            stored.forget_unequal_mirrors()
            stored.settle_later()
        stored.clean_headers()
    # PostgreSQL would let no later migration alter a table whose deferred checks are pending.
    connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("crawls", "0002_host_trouble")]

    operations = [
        # As SQL, since Django would copy the whole table on SQLite.
        *(
            migrations.RunSQL(
                f'ALTER TABLE "crawls_url" ADD COLUMN "{name}" smallint DEFAULT 0 NOT NULL',
                f'ALTER TABLE "crawls_url" DROP COLUMN "{name}"',
                state_operations=[
                    migrations.AddField("url", name, models.SmallIntegerField(db_default=0, default=0))
                ],
            )
            for name in COLUMNS
        ),
        migrations.RunPython(restrict_stored_crawls, migrations.RunPython.noop),
    ]
