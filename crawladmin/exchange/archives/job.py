"""The "import" job. It spools the files, crawls the spool from the seeds, then takes what no link led to."""

import time
from contextlib import closing
from pathlib import Path

from crawladmin.crawls import control, jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, Tally, Url, Via
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import new_seeds, room_for_seeds, with_seeds
from crawladmin.db import disk
from crawladmin.exchange.archives.replay import Replay
from crawladmin.exchange.archives.spool import Spool, remove_folder
from crawladmin.exchange.archives.warc_file import WarcFile
from crawladmin.frontier import DiscoveredLink, frontier_step
from crawladmin.tuning.revisions import save_settings
from fetcher.outcomes import Outcome

_AT_ONCE = 100


def import_archives(job: Job) -> Steps:
    with closing(Spool(job.crawl_id)) as spool, closing(Replay(job.crawl_id, spool)) as replay:
        if "captures" not in job.result:
            yield from _fill(job, spool)
        yield from _apply_rules(job)
        while (url_ids := _next_queued(job)) or (url_ids := _next_unreached(job, spool)):
            while url_ids:
                _check_room(job)
                count, stored = replay.take(url_ids)
                url_ids = url_ids[count:]
                job.result["read"] += stored
                job.done = min(job.result["read"], job.total)
            yield
        yield from _apply_rules(job)
    remove_folder(job.crawl_id)


def _fill(job: Job, spool: Spool) -> Steps:
    files = [WarcFile(Path(path)) for path in job.arguments["paths"]]
    for file in files:
        for count, capture in enumerate(file.captures()):
            spool.add(capture)
            if count % _AT_ONCE == 0:
                spool.commit()
                _check_room(job)
                yield
    spool.commit()
    if author := job.arguments["seeds_by"]:
        job.crawl.refresh_from_db()
        settings = settings_of(job.crawl)
        seeds = new_seeds(settings, spool.entry_pages(room_for_seeds(settings)))
        save_settings(job.crawl, with_seeds(settings, seeds), author)
    job.total = len(spool)
    damaged = [file.path.name for file in files if file.is_damaged]
    job.result = {"captures": job.total, "read": 0, "damaged": damaged, "after_id": 0, "position": 0}


def _apply_rules(job: Job) -> Steps:
    """Runs the open rule jobs, which queue the seeds. The job workers may all be busy importing."""
    while open_jobs := list(job.crawl.jobs.filter(kind__in=control.RULE_JOBS, state=Job.State.OPEN)):
        jobs.run_job(open_jobs[0].pk)
        time.sleep(0.02)
        yield


def _next_queued(job: Job) -> list[int]:
    """Ids rise in the order in which URLs are found, so this is breadth first."""
    queued = Url.objects.filter(crawl_id=job.crawl_id, outcome=Outcome.QUEUED, pk__gt=job.result["after_id"])
    url_ids = list(queued.order_by("pk").values_list("pk", flat=True)[:_AT_ONCE])
    job.result["after_id"] = max(url_ids, default=job.result["after_id"])
    return url_ids


def _next_unreached(job: Job, spool: Spool) -> list[int]:
    """Returns the ids of the archive's next URLs. New ones join the crawl as if a sitemap listed them."""
    if not (pages := spool.pages_after(job.result["position"], _AT_ONCE)):
        return []
    texts = [text for _, text in pages]
    with frontier_step(job.crawl_id) as frontier:
        # The links from the seeds have been followed as deep as is allowed, so these lie deeper.
        link = DiscoveredLink((frontier.rules.settings.max_depth or 0) + 1, None, Via.LISTED.value)
        known = frontier.find_all(texts)
        for text in texts:
            if text not in known or (known[text].via == Via.UNLINKED and not known[text].result):
                frontier.discover(text, link)
    job.result["position"] = pages[-1][0]
    return sorted(Url.objects.filter(crawl_id=job.crawl_id, url__in=texts).values_list("pk", flat=True))


def _check_room(job: Job) -> None:
    if disk.shortage():
        raise jobs.GivingUp("The disk is nearly full. Make room, and import again.")
    job.crawl.refresh_from_db(fields=["options"])
    if reason := control.disk_limit_reached(job.crawl.options.get("max_gigabytes"), Tally.of(job.crawl_id)):
        raise jobs.GivingUp(reason)
