"""Saves settings. Each save is a numbered revision, and starts a job that applies it to what is stored."""

from itertools import islice

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import BlockedSite, Crawl, Host, Installation, Job, Queue, Quota, Revision
from crawladmin.crawls.rules import blocklist_text, rules_of
from crawladmin.crawls.schedule import schedule_actions
from crawladmin.crawls.settings.difference import difference_between
from crawladmin.crawls.settings.fields import NameField, parse_seeds
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.rows import settings_of, write_rows
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings, Problem
from crawladmin.db import clock
from crawladmin.db.concurrency import lock_crawl
from crawladmin.frontier import open_frontier, quotas
from crawladmin.frontier.queues import wake_queues
from crawladmin.tuning.reach import Reach
from crawladmin.tuning.recount import Recount
from fetcher.rules.lines import text_of, written_lines

_SEEDS_QUEUED_AT_ONCE = 500  # the job that applies the revision queues the rest
_RECOUNT_STEPS = 10

_ACCESS_OPTIONS = ("proxy", "ca_file", "site_access", "private_networks")  # a change may end a host's trouble


class StaleRevision(Exception):
    """Someone else saved after the settings were read."""


def create_crawl(name: str, settings: CrawlSettings, author: str) -> Crawl:
    try:
        with transaction.atomic():
            crawl = Crawl.objects.create(name=NameField().clean(name))
            _add_revision(crawl, settings, DEFAULTS, author)
            Installation.objects.get_or_create(pk=1)
            Installation.objects.filter(default_crawl=None).update(default_crawl=crawl)
    except ValidationError as error:
        raise InvalidSettings([Problem("name", None, error.messages[0])]) from None
    except IntegrityError:
        raise InvalidSettings([Problem("name", None, "Another crawl has this name.")]) from None
    _queue_first_seeds(crawl, DEFAULTS)
    return crawl


def stored_settings(name: str) -> CrawlSettings:
    """The defaults, if no crawl has this name."""
    crawl = Crawl.objects.filter(name=name).first()
    return settings_of(crawl) if crawl else DEFAULTS


def save_settings(crawl: Crawl, settings: CrawlSettings, author: str, based_on: int | None = None) -> bool:
    """Returns whether anything changed. `based_on` is the revision that the author was looking at."""
    with transaction.atomic():
        crawl.refresh_from_db(from_queryset=Crawl.objects.select_for_update(no_key=True))
        stored = settings_of(crawl)
        if settings == stored:
            return False
        if based_on not in (None, crawl.revision):
            raise StaleRevision
        _add_revision(crawl, settings, stored, author)
    _queue_first_seeds(crawl, stored)
    _begin_recount(crawl)
    return True


def _add_revision(crawl: Crawl, settings: CrawlSettings, stored: CrawlSettings, author: str) -> None:
    crawl.revision += 1
    counted = _quota_patterns(crawl)
    write_rows(crawl, settings, stored)
    if crawl.state != Crawl.State.NEW and _quota_patterns(crawl) - counted:
        jobs.request(crawl.pk, quotas.RECOUNT_JOB)
    crawl.save(update_fields=["revision", "options"])
    Revision.objects.create(
        crawl=crawl,
        number=crawl.revision,
        author=author,
        difference=difference_between(stored, settings),
        settings=settings.masked().as_dict(),
    )
    if settings.delay_seconds < stored.delay_seconds or settings.site_access != stored.site_access:
        _shorten_pauses(crawl)
    if any(getattr(settings, name) != getattr(stored, name) for name in _ACCESS_OPTIONS):
        control.retry_hosts(crawl.pk)
    if (settings.schedule, settings.time_zone) != (stored.schedule, stored.time_zone):
        schedule_actions(crawl)
    _request_apply_job(crawl.pk, Reach.of(stored, settings))
    control.reopen_if_finished(crawl)


def _quota_patterns(crawl: Crawl) -> set[str]:
    return set(Quota.objects.filter(crawl=crawl).values_list("pattern", flat=True))


def _begin_recount(crawl: Crawl) -> None:
    """Runs the first steps of the recount. For most crawls that is all, so the next screen is right."""
    if crawl.jobs.filter(kind=quotas.RECOUNT_JOB, state=Job.State.OPEN).exists():
        list(islice(Recount(crawl).steps(), _RECOUNT_STEPS))


def _queue_first_seeds(crawl: Crawl, earlier: CrawlSettings) -> None:
    """Call after the commit, since compiling long lists would hold up every other writer."""
    rules = rules_of(crawl)
    if rules.settings.seeds != earlier.seeds:
        old_seeds = set(parse_seeds(earlier.seeds))
        new_seeds = (seed for seed in rules.seeds if seed not in old_seeds)
        with open_frontier(crawl.pk) as frontier:
            frontier.add_seeds(islice(new_seeds, _SEEDS_QUEUED_AT_ONCE))


def save_installation(*, contact: str, requests_per_address: float, blocklist: str) -> None:
    """The values must be valid."""
    with transaction.atomic():
        Installation.objects.get_or_create(pk=1)
        Installation.objects.update(
            contact=contact, requests_per_address=requests_per_address, version=F("version") + 1
        )
        lines = [(line.number, line.text) for line in written_lines(blocklist)]
        stored = blocklist_text()
        if stored == text_of(dict(lines)):
            return
        reach = Reach.of_list(stored, blocklist)
        BlockedSite.objects.all().delete()
        BlockedSite.objects.bulk_create(BlockedSite(line=line, text=text) for line, text in lines)
        crawl_ids = sorted(Crawl.visible().values_list("pk", flat=True))
        for crawl_id in crawl_ids:
            lock_crawl(crawl_id)
            _request_apply_job(crawl_id, reach)


def _request_apply_job(crawl_id: int, reach: Reach) -> None:
    jobs.request(crawl_id, "apply", **(reach | Reach.unapplied(crawl_id)).as_arguments())
    wake_queues(clock.now(), "crawl_id", crawl_id)


def _shorten_pauses(crawl: Crawl) -> None:
    """The new pause is kept when the next request is planned. What the site asked for still holds."""
    filled = Queue.objects.filter(crawl=crawl, size__gt=0)
    pausing = Host.objects.filter(next_at__gt=clock.now(), shift=None, pk__in=filled.values("host_id"))
    unlocked = pausing.select_for_update(no_key=True, skip_locked=True)
    Host.objects.filter(pk__in=unlocked.values("pk")).update(next_at=F("asked_until"))
